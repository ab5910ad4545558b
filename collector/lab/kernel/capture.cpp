#include "collector/lab/kernel/capture.h"

#include "collector/lab/kernel/capture_file.h"
#include "collector/lab/kernel/source_origins.h"
#include "collector/launch/binary_check.h"
#include "collector/launch/install_paths.h"
#include "collector/wire/capture_board.h"
#include "collector/wire/file_descriptor.h"
#include "model/base/strings.h"
#include "model/base/text.h"

#include <algorithm>
#include <fmt/ranges.h>
#include <map>
#include <set>
#include <span>

namespace fs = std::filesystem;

namespace gapline {
namespace {

template <size_t Size>
void writeText(std::array<char, Size>& field, const std::string& text, const char* what)
{
    if (text.size() >= Size)
        throw Error("the {} is longer than {} bytes", what, Size - 1);
    std::ranges::copy(text, field.begin());
}

/// Its pages are reserved, because touching a mapped page for which the disk has no room raises SIGBUS.
void createBoard(const fs::path& path)
{
    const FileDescriptor file(path, O_RDWR | O_CREAT | O_EXCL);
    int error = errno;
    if (file)
        error = posix_fallocate(file.get(), 0, sizeof(CaptureBoard));
    if (error != 0)
        throw Error("cannot write {}: {}. Set TMPDIR to a folder with room for {}", path.string(),
                    std::generic_category().message(error), formatBytes(sizeof(CaptureBoard)));
}

std::string textOf(const CaptureBoard::Name& field)
{
    return printable({field.data(), strnlen(field.data(), field.size())});
}

template <class Entries>
auto usedPart(const Entries& entries, size_t count)
{
    return std::span(entries).first(std::min(count, entries.size()));
}

std::string explainNoLaunch(const CaptureBoard& board, const fs::path& program)
{
    const std::string kernel = textOf(board.kernel);
    if (board.launches > 0)
        return fmt::format("there is no launch {} of {}: the program made {}", board.launch, kernel,
                           formatCount(static_cast<int64_t>(board.launches)));
    if (board.isInCommandBuffer)
        return fmt::format("{} is launched only from a command buffer, which cannot be captured", kernel);

    constexpr size_t kMostNames = 30;
    std::set<std::string> names;
    for (const CaptureBoard::Name& name : usedPart(board.otherKernels, board.otherCount))
        names.insert(textOf(name));
    if (!names.empty()) {
        const auto last = std::next(names.begin(), static_cast<ptrdiff_t>(std::min(names.size(), kMostNames)));
        return fmt::format("the program launched no kernel named {}. It launched: {}{}", kernel,
                           fmt::join(names.begin(), last, ", "), last == names.end() ? "" : " and others");
    }
    const std::string obstacle = whyUntraceable(program);
    return obstacle.empty() ? "the program launched no kernel"
                            : fmt::format("cannot capture from {}: {}", program.string(), obstacle);
}

void addSizes(const CaptureBoard& board, CapturedLaunch& launch)
{
    std::map<WorkSize, uint64_t> counts;
    for (const CaptureBoard::Size& size : usedPart(board.sizes, board.sizeCount)) {
        const auto global = usedPart(size.global, size.dimensions);
        if (size.build == board.build && size.launches > 0)
            counts[{global.begin(), global.end()}] += size.launches;
    }
    launch.otherLaunches = board.launches;
    for (const auto& [global, launches] : counts) {
        launch.sizes.push_back({global, launches});
        launch.otherLaunches -= std::min(launches, launch.otherLaunches);
    }
    std::ranges::stable_sort(launch.sizes, std::greater(), &SizeCount::launches);
}

/// Joins what each process has seen.
std::optional<RunFacts> factsOnBoard(const CaptureBoard& board, size_t argumentCount)
{
    if (board.isInCommandBuffer || board.factsCount > board.facts.size())
        return std::nullopt;
    std::vector<const CaptureBoard::Facts*> entries;
    RunFacts facts;
    for (const CaptureBoard::Facts& entry : usedPart(board.facts, board.factsCount)) {
        if (entry.build == board.build) {
            entries.push_back(&entry);
            facts.launches += entry.launches;
        }
    }
    if (entries.empty() || argumentCount > CaptureBoard::kMostArguments)
        return std::nullopt;

    const auto varies = [&](size_t value) {
        return std::ranges::any_of(entries, [&](const CaptureBoard::Facts* entry) {
            return entry->varies[value] || entry->firstHashes[value] != entries[0]->firstHashes[value];
        });
    };
    for (uint32_t first = 0; first < argumentCount; ++first) {
        if (varies(first))
            facts.varying.push_back(first);
        for (uint32_t second = first + 1; second < argumentCount; ++second) {
            if (std::ranges::any_of(entries, [&](const auto* entry) { return entry->overlaps[first][second]; }))
                facts.overlaps.push_back({first, second});
        }
    }
    facts.hasOneGroupSize = !varies(CaptureBoard::kMostArguments);
    facts.hasOneOrigin = !varies(CaptureBoard::kMostArguments + 1);
    return facts;
}

std::vector<std::string> filesOfOtherBuilds(const fs::path& folder, uint64_t ownHash, const CapturedLaunch& launch)
{
    std::set<std::string> shared;
    const std::string_view source = before(launch.program.source, {"\0", 1});
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
        if (!entry.path().filename().native().starts_with(SeenBuild::kFilePrefix))
            continue;
        const std::optional<SeenBuild> other = archive::unpack<SeenBuild>(contentOf(entry.path()));
        if (!other || other->hash == ownHash)
            continue;
        if (contains(other->source, trimmed(source)))
            shared.insert("");
        for (const SourceOrigin& origin : launch.origins) {
            if (contains(other->source, textOfOrigin(source, origin)) ||
                std::ranges::count(other->headerPaths, origin.path) > 0)
                shared.insert(origin.path);
        }
        for (const CapturedHeader& header : launch.headers) {
            if (std::ranges::count(other->headerPaths, header.path) > 0 ||
                contains(other->source, trimmed(header.text)))
                shared.insert(header.path);
        }
    }
    return {shared.begin(), shared.end()};
}

/// The likeliest first.
std::vector<fs::path> placesToSearch(const CaptureOptions& options, const fs::path& program,
                                     const CapturedLaunch& launch)
{
    const fs::path folder = fs::current_path() / options.folder;
    std::vector<fs::path> files = options.hostFiles;
    for (const std::string& word : options.command)
        files.push_back(folder / word);
    files.push_back(folder / program);
    std::erase_if(files, [](const fs::path& file) {
        std::error_code ignored;
        return !fs::is_regular_file(file, ignored);
    });
    std::vector<fs::path> places = files;
    places.emplace_back(launch.program.folder);
    for (const fs::path& file : files)
        places.push_back(file.parent_path());
    // A package or a project often keeps its kernels beside the folder of its code.
    for (const fs::path& file : options.hostFiles)
        places.push_back(file.parent_path().parent_path());
    return places;
}

} // namespace

void turnBinaryCachesOff(TargetOptions& options)
{
    const Environment environment = environmentFor(options);
    for (const auto& [name, value] : {std::pair("PYOPENCL_NO_CACHE", "1"), {"OPENCV_OPENCL_CACHE_ENABLE", "0"}}) {
        if (environment.value(name).empty())
            options.variables.emplace_back(name, value);
    }
}

CaptureRun::CaptureRun(CaptureOptions options)
    : m_options(std::move(options)), m_program(programFor(m_options)),
      m_output(m_options.output, m_options.replaceOutput), m_session(labPath())
{
    const fs::path boardPath = m_session.path() / CaptureBoard::kFileName;
    createBoard(boardPath);
    const MappedFile mapped(boardPath, true);
    auto& board = *reinterpret_cast<CaptureBoard*>(mapped.data());
    writeText(board.kernel, m_options.kernel, "kernel's name");
    writeText(board.output, fs::absolute(m_output.workingPath()), "capture's path");
    board.launch = m_options.launch;
    board.refusesBinaries = m_options.refusesBinaries;

    // The capture would have no source otherwise.
    turnBinaryCachesOff(m_options);
    m_target.emplace(m_options, m_session);
}

CaptureResult CaptureRun::wait(const Job& job)
{
    CaptureResult result;
    const std::stop_callback onStop(job.stop, [this] { m_target->stop(); });
    result.exitStatus = m_target->wait();
    job.throwIfStopped();

    const MappedFile mapped(m_session.path() / CaptureBoard::kFileName);
    const auto& board = *reinterpret_cast<const CaptureBoard*>(mapped.data());
    const auto refuse = [&](const std::string& cause) {
        result.refusal = fmt::format("cannot capture launch {} of {}: {}", board.launch, textOf(board.kernel), cause);
        return result;
    };
    if (board.state == CaptureBoard::State::Waiting) {
        result.refusal = explainNoLaunch(board, m_program);
        return result;
    }
    if (board.state == CaptureBoard::State::Refused)
        return refuse(textOf(board.refusal));
    if (board.state != CaptureBoard::State::Done)
        return refuse("the program ended during it");
    if (const std::string loss = m_output.explainLoss(); !loss.empty())
        return refuse(loss);

    const MappedFile written(m_output.workingPath());
    const size_t descriptionAt = std::min<size_t>(board.descriptionAt, written.bytes().size());
    auto launch = archive::unpack<CapturedLaunch>(written.bytes().substr(descriptionAt));
    if (!launch)
        return refuse("the file was changed while it was being written");
    result.launch = std::move(*launch);
    addSizes(board, result.launch);
    result.launch.facts = factsOnBoard(board, result.launch.arguments.size());
    result.launch.origins =
        findOrigins(result.launch.program.source, placesToSearch(m_options, m_program, result.launch));
    if (result.launch.facts)
        result.launch.facts->sharedFiles = filesOfOtherBuilds(m_session.path(), board.build, result.launch);
    sealCapture(m_output.workingPath(), descriptionAt, result.launch);
    m_output.keep();
    return result;
}

} // namespace gapline
