// How often `gapline compare --commands` calls noise a change, and how often it finds a real gain.

#include "collector/launch/install_paths.h"
#include "model/base/strings.h"
#include "model/base/text.h"
#include "tests/bench/bench.h"

#include <list>
#include <thread>

namespace gapline::test {
namespace {

std::string stepsCommand(int64_t steps)
{
    return joinShellWords({installedPath("tests/scenarios"), "steps", std::to_string(steps)});
}

/// So many steps take about this long.
int64_t stepsFor(double milliseconds)
{
    constexpr int kProbeSteps = 500;
    const double probeMs = Measured({"sh", "-c", stepsCommand(kProbeSteps)}, Scratch()).figure();
    return static_cast<int64_t>(kProbeSteps * milliseconds / std::max(probeMs, 1.0));
}

} // namespace

void benchVerdicts(const BenchOptions& options)
{
    struct Case {
        const char* name;
        double loopMs;
        int gainPercent;
        bool isBusy;
    };
    for (const Case& each : {Case{"quiet", 200, 0, false}, {"busy", 200, 0, true}, {"gain", 1000, 10, false}}) {
        if (!options.only.empty() && options.only != each.name)
            continue;
        const Scratch folder;
        const int64_t steps = stepsFor(each.loopMs);
        std::list<Child> loops;
        for (unsigned i = 0; each.isBusy && i < std::thread::hardware_concurrency(); ++i)
            loops.emplace_back(Words{"sh", "-c", "while :; do :; done"}, folder.path());
        std::map<std::string, int> counts;
        for (int run = 0; run < options.runs; ++run) {
            const Measured proof({gaplinePath(), "compare", "--json", "--commands", stepsCommand(steps),
                                  stepsCommand(steps * (100 - each.gainPercent) / 100)},
                                 folder);
            ++counts[fmt::format("{} ({})", between(proof.out, R"("outcome": ")", "\""),
                                 between(proof.out, R"("results": ")", "\""))];
        }
        fmt::print("{}: a loop of {} ms, with a gain of {}%\n", each.name, each.loopMs, each.gainPercent);
        for (const auto& [verdict, count] : counts)
            fmt::print("  {:>3} {}\n", count, verdict);
    }
}

} // namespace gapline::test
