// Prints the time that tracing adds to each workload: medians of runs that take turns, bare and traced.

#include "collector/install_paths.h"
#include "tests/support/child.h"

#include <algorithm>

using namespace gapline;
using namespace gapline::test;

namespace {

constexpr size_t kRuns = 7;

struct Timings {
    std::string device;
    std::vector<double> ns;

    void add(const Outcome& outcome)
    {
        if (outcome.status != 0)
            throw Error("a run failed: {}", outcome.err);
        device = outcome.out.substr(0, outcome.out.find('\n'));
        ns.push_back(std::stod(outcome.out.substr(device.size())));
        std::sort(ns.begin(), ns.end());
    }

    double median() const { return ns[ns.size() / 2]; }
    std::string text() const { return fmt::format("{:.0f} ({:.0f} to {:.0f})", median(), ns.front(), ns.back()); }
};

void measure()
{
    const Scratch folder;
    bool hasHeading = false;
    for (const auto& [workload, iterations] : {std::pair("api", 1'001'000), {"batch", 101'000}, {"sync", 21'000}}) {
        const Words command{installedPath("tests/workloads"), workload};
        Timings bare;
        Timings traced;
        for (size_t run = 0; run < kRuns; ++run) {
            std::filesystem::remove(folder / "t");
            bare.add(Child(command, folder.path()).finish());
            traced.add(
                Child(Words{installedPath("bin/gapline"), "record", "-o", "t"} + command, folder.path()).finish());
        }
        if (const std::string warnings = queryFile(folder / "t", "SELECT text FROM warnings"); !warnings.empty())
            throw Error("the trace of {} is not whole: {}", workload, warnings);
        constexpr const char* kRow = "{:<6} {:>24} {:>24} {:>7} {:>6} {:>6}\n";
        if (!std::exchange(hasHeading, true)) {
            fmt::print("{}: ns an iteration, median and range of {} runs\n", bare.device, kRuns);
            fmt::print(kRow, "", "bare", "traced", "added", "ratio", "bytes");
        }
        fmt::print(kRow, workload, bare.text(), traced.text(), fmt::format("{:.0f}", traced.median() - bare.median()),
                   fmt::format("{:.2f}", traced.median() / bare.median()),
                   std::filesystem::file_size(folder / "t") / static_cast<size_t>(iterations));
    }
}

} // namespace

int main()
{
    try {
        measure();
        return 0;
    } catch (const std::exception& error) {
        fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
