#include "collector/lab/kernel/code/read_code.h"

#include "collector/driver/compiler_options.h"
#include "model/base/strings.h"
#include "model/base/text.h"

#include <fmt/ranges.h>

namespace gapline {
namespace {

/// Each round can lead into headers that test further macros.
constexpr int kMostMacroRounds = 8;
constexpr int64_t kReadingPatienceNs = 60'000'000'000;

bool isForPreprocessor(const std::string& option)
{
    return option.starts_with("-D") || option.starts_with("-U") || option.starts_with("-I") ||
           option.starts_with("-include");
}

} // namespace

std::vector<std::string> optionsAfterPreprocessing(std::string_view options)
{
    std::vector<std::string> words = parseBuildOptions(options);
    std::erase_if(words, [](const std::string& word) { return isForPreprocessor(word) || word == "-Werror"; });
    return words;
}

bool hasChanged(const CapturedHeader& header)
{
    std::error_code error;
    return std::filesystem::file_size(header.path, error) != header.text.size() ||
           contentOf(header.path) != header.text;
}

CapturedProgram programToBuild(const CapturedLaunch& launch, const KernelTree& tree)
{
    CapturedProgram program = launch.program;
    if (!tree.text.empty() && std::ranges::any_of(launch.headers, hasChanged)) {
        program.source = tree.text;
        program.options = fmt::format("{}", fmt::join(optionsAfterPreprocessing(program.options), " "));
    }
    return program;
}

/// Throws Error.
KernelReading CodeReader::readWithDriversMacros(const CapturedLaunch& launch)
{
    ReadKernel request{.kernel = launch.kernel,
                       .source = std::string(before(launch.program.source, {"\0", 1})),
                       .options = parseBuildOptions(launch.program.options),
                       .folder = launch.program.folder,
                       .headers = launch.headers};
    CapturedLaunch place{.device = launch.device, .platform = launch.platform, .identity = launch.identity};
    place.program = {.source = "(the probe)",
                     .options = fmt::format("{}", fmt::join(optionsAfterPreprocessing(launch.program.options), " "))};
    Helper& clang = m_clang ? *m_clang : m_clang.emplace(m_environment, m_stop, "", clangHelperPath());
    std::optional<Helper> driver;
    for (int round = 0; round < kMostMacroRounds; ++round) {
        const char* subject = "Clang";
        try {
            request.macros = m_macros;
            KernelReading reading = clang.ask(request, kReadingPatienceNs);
            if (reading.unknownMacros.empty())
                return reading;
            subject = "the driver, when asked for its macros,";
            if (!driver)
                driver.emplace(m_environment, m_stop);
            std::ranges::copy(driver->ask(AskMacros{place, reading.unknownMacros}, kReadingPatienceNs),
                              std::back_inserter(m_macros));
        } catch (const HelperError& error) {
            const char* verb = error.cause() == HelperError::Cause::Refused ? " failed:" : "";
            const std::string lastWords = clang.lastWords().empty() ? "" : ": " + clang.lastWords();
            m_clang.reset();
            throw Error("{}{} {}{}", subject, verb, error.what(), lastWords);
        }
    }
    throw Error("its headers test ever more macros");
}

ReadCode CodeReader::read(const CapturedLaunch& launch)
{
    ReadCode read{.program = launch.program};
    if (launch.program.source.empty()) {
        read.gap = fmt::format("it has no source, since the program gave the driver {}",
                               launch.program.il.empty() ? "a binary" : "SPIR-V");
        return read;
    }
    try {
        KernelReading reading = readWithDriversMacros(launch);
        read.program = programToBuild(launch, reading.tree);
        if (reading.problem.empty())
            read.code.emplace(std::move(reading.tree));
        else
            read.gap = "Clang cannot read its source: " + printable(reading.problem);
    } catch (const Error& error) {
        read.gap = "its source was not read: " + printable(trimmed(error.what()));
    }
    return read;
}

} // namespace gapline
