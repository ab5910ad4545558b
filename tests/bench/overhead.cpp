// The time that tracing adds to each workload: medians of runs that take turns bare, under the floor, under Gapline and
// under the peer. And the memory that it takes, at two lengths of run.

#include "collector/launch/install_paths.h"
#include "tests/bench/bench.h"

namespace fs = std::filesystem;

namespace gapline::test {
namespace {

struct Contender {
    const char* name;
    Words command;
    Variables variables;
    Readings ns;
    Readings seconds;
    double fileBytes = 0;
};

double bytesUnder(const fs::path& folder)
{
    double bytes = 0;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder))
        bytes += entry.is_regular_file() ? static_cast<double>(entry.file_size()) : 0;
    return bytes;
}

std::string takeTurns(std::vector<Contender>& contenders, int runs)
{
    std::string device;
    // The first round fills the caches of the driver and of Gapline.
    for (int run = -1; run < runs; ++run) {
        for (Contender& contender : contenders) {
            const Scratch folder;
            Variables variables = contender.variables;
            variables["CLI_DumpDir"] = folder.path();
            const Measured measured(contender.command, folder, variables);
            if (fs::exists(folder / "t") &&
                queryFile(folder / "t", "SELECT count(*) FROM warnings WHERE code != 'untimed'") != "0")
                throw Error("a trace is not whole: {}", queryFile(folder / "t", "SELECT text FROM warnings"));
            device = measured.device();
            contender.fileBytes = bytesUnder(folder.path());
            if (run >= 0) {
                contender.ns.add(measured.figure());
                contender.seconds.add(measured.seconds);
            }
        }
    }
    return device;
}

void print(const std::string& workload, std::vector<Contender>& contenders, int runs)
{
    const std::string device = takeTurns(contenders, runs);
    constexpr const char* kRow = "  {:<9} {:>26} {:>8} {:>8} {:>10} {:>9}\n";
    fmt::print("{} on {}, median and range of {} runs\n", workload, device, runs);
    fmt::print(kRow, "", "ns an iteration", "added", "/ bare", "whole, s", "file, MB");
    const double bareNs = contenders[0].ns.median();
    for (const Contender& contender : contenders)
        fmt::print(kRow, contender.name, contender.ns.text(), fmt::format("{:.0f}", contender.ns.median() - bareNs),
                   fmt::format("{:.3f}", contender.ns.median() / bareNs),
                   fmt::format("{:.2f}", contender.seconds.median()), fmt::format("{:.1f}", contender.fileBytes / 1e6));
}

} // namespace

void benchOverhead(const BenchOptions& options)
{
    const std::string& peer = options.peer;
    const Variables floor{{"LD_PRELOAD", installedPath("tests/libfloor.so")}};
    for (const char* workload : {"api", "batch", "sync"}) {
        const Words command{installedPath("tests/workloads"), workload};
        std::vector<Contender> all{{"bare", command}, {"floor", command, floor}, {"Gapline", recorded(command)}};
        if (!peer.empty())
            all.push_back({"peer", Words{peer, "-q", "-ccl", "-cdt", "-cds"} + command});
        print(workload, all, options.runs);
        fmt::print("  Gapline is {:.2f} times the floor", all[2].ns.median() / all[1].ns.median());
        if (!peer.empty())
            fmt::print("; against the peer it adds {:.3f}, takes {:.2f} in all and writes {:.2f}",
                       (all[2].ns.median() - all[0].ns.median()) / (all[3].ns.median() - all[0].ns.median()),
                       all[2].seconds.median() / all[3].seconds.median(), all[2].fileBytes / all[3].fileBytes);
        fmt::print("\n\n");
    }

    const Words stream{installedPath("tests/workloads"), "stream"};
    constexpr int kTrialSteps = 10'000;
    const double trialNs = Measured(stream + Words{std::to_string(kTrialSteps)}, Scratch()).figure();
    const Words command = stream + Words{fmt::format("{:.0f}", kTrialSteps * 100'000 / trialNs)};
    std::vector<Contender> all{{"bare", command},
                               {"all timed", recorded(command)},
                               {"auto", recorded(command, {"--device-timing", "auto"})},
                               {"1 in 16", recorded(command, {"--device-timing", "16"})},
                               {"off", recorded(command, {"--device-timing", "off"})}};
    print("stream", all, options.runs);
}

void benchMemory()
{
    fmt::print("Peak resident memory, MiB\n  {:>12} {:>8} {:>8} {:>10}\n", "calls", "bare", "target", "recorder");
    for (const int64_t count : {5'000'000, 50'000'000}) {
        const Words command{installedPath("tests/workloads"), "endure", std::to_string(count)};
        const Measured traced(recorded(command), Scratch());
        fmt::print("  {:>12} {:>8.0f} {:>8.0f} {:>10.0f}\n", count, Measured(command, Scratch()).figure(),
                   traced.figure(), traced.peakMebibytes);
    }
}

} // namespace gapline::test
