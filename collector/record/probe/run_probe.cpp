#include "collector/record/probe/run_probe.h"

#include "collector/launch/install_paths.h"
#include "collector/launch/process.h"
#include "collector/wire/clock.h"
#include "collector/wire/file_descriptor.h"
#include "model/base/strings.h"

#include <poll.h>
#include <pwd.h>

namespace fs = std::filesystem;

namespace gapline {
namespace {

constexpr int64_t kPatienceNs = 20'000'000'000;
/// How soon a request to stop is seen.
constexpr int kProbePollMs = 20;

/// Empty if the account has no entry, as in some containers.
fs::path accountsHome()
{
    passwd entry{};
    passwd* found = nullptr;
    std::array<char, 16384> texts{};
    getpwuid_r(geteuid(), &entry, texts.data(), texts.size(), &found);
    return found ? found->pw_dir : "";
}

} // namespace

std::vector<std::vector<std::string>> fieldsOf(std::string_view text)
{
    std::vector<std::vector<std::string>> lines;
    for (; !text.empty(); text = after(text, "\n")) {
        std::vector<std::string>& fields = lines.emplace_back();
        for (std::string_view line = before(text, "\n"); fields.empty() || !line.empty(); line = after(line, "\t"))
            fields.emplace_back(trimmed(before(line, "\t")));
    }
    return lines;
}

fs::path probePath()
{
    return installedPath("lib/gapline/gapline-probe");
}

fs::path cacheFolder()
{
    const Environment environment = Environment::inherited();
    if (const fs::path chosen = environment.value("XDG_CACHE_HOME"); chosen.is_absolute())
        return chosen / "gapline";
    fs::path home = environment.value("HOME");
    if (!home.is_absolute())
        home = accountsHome();
    if (!home.is_absolute())
        throw Error("there is no folder for Gapline's cache, since this account has no home; set XDG_CACHE_HOME");
    return home / ".cache/gapline";
}

ProbeOutput runProbe(const std::vector<std::string>& arguments, const Environment& environment, const fs::path& folder,
                     const std::stop_token& stop)
{
    Pipe pipe = Pipe::open();
    SpawnOptions options{.program = probePath(),
                         .arguments = {probePath()},
                         .environment = environment,
                         .folder = folder,
                         .output = pipe.writeEnd.get()};
    options.arguments.insert(options.arguments.end(), arguments.begin(), arguments.end());
    options.signalMask.emplace();
    sigemptyset(&*options.signalMask);
    const pid_t pid = spawn(options);
    pipe.writeEnd.reset();

    ProbeOutput output;
    std::array<char, 4096> block{};
    for (const int64_t untilNs = wire::nowNs() + kPatienceNs;;) {
        if (stop.stop_requested() || wire::nowNs() > untilNs) {
            kill(pid, SIGKILL);
            break;
        }
        pollfd watched{pipe.readEnd.get(), POLLIN, 0};
        if (poll(&watched, 1, kProbePollMs) <= 0)
            continue;
        const ssize_t size = TEMP_FAILURE_RETRY(read(watched.fd, block.data(), block.size()));
        if (size <= 0)
            break;
        output.text.append(block.data(), static_cast<size_t>(size));
    }
    output.status = reap(pid, true).value_or(0);
    output.lines = fieldsOf(output.text);
    return output;
}

} // namespace gapline
