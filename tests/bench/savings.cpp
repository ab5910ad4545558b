// Applies each fix, and sets the saving that Gapline predicted from one trace beside the one that untraced runs show.

#include "collector/launch/install_paths.h"
#include "model/profile/profile.h"
#include "model/store/trace_loader.h"
#include "tests/bench/bench.h"

namespace gapline::test {

void benchSavings(const BenchOptions& options)
{
    constexpr const char* kRow = "  {:<22} {:>20} {:>20} {:>20} {:>20} {:>6}\n";
    bool hasHeading = false;
    for (const std::string rule :
         {"sync-after-each", "create-kernel-in-loop", "rebuild", "small-transfers", "buffer-churn", "queue-churn",
          "read-back-each-step", "constant-upload", "repeated-upload", "round-trip", "cold-host-memory",
          "upload-of-constant", "needless-map-copy", "shared-queue", "devices-take-turns", "costly-call"}) {
        if (!options.only.empty() && options.only != rule)
            continue;
        std::string scenario = rule;
        std::replace(scenario.begin(), scenario.end(), '-', '_');
        const auto command = [&](const char* variant, int64_t rounds) {
            return Words{installedPath("tests/fixable"), scenario, fmt::format("{}:{}", variant, rounds)};
        };
        // Not every device can be partitioned.
        constexpr int kUnsupported = 77;
        if (const Scratch folder; Child(command("faulty", 1), folder.path()).finish().status == kUnsupported)
            continue;
        // Enough rounds for a loop of about a second.
        int64_t rounds = 4;
        for (double ns = 0; ns < 1e8;
             rounds = static_cast<int64_t>(static_cast<double>(rounds) * (ns < 1e8 ? 8 : 1e9 / ns)) + 1)
            ns = Measured(command("faulty", rounds), Scratch()).figure();

        Readings faulty;
        Readings fixed;
        Readings gains;
        Readings predicted;
        for (int run = 0; run < options.runs; ++run) {
            const Scratch folder;
            const Measured before(command("faulty", rounds), folder);
            const Measured after(command("fixed", rounds), folder);
            faulty.add(before.figure());
            fixed.add(after.figure());
            gains.add(before.figure() - after.figure());
            if (!std::exchange(hasHeading, true)) {
                fmt::print("Savings on {}, in ms: median and range of {} runs and traces\n", before.device(),
                           options.runs);
                fmt::print(kRow, "", "faulty", "fixed", "measured", "predicted", "error");
            }

            const Measured traced(recorded(command("faulty", rounds)), folder);
            const Profile profile(loadTrace(folder / "t"));
            const auto finding = std::find_if(profile.findings.begin(), profile.findings.end(),
                                              [&](const Finding& f) { return f.rule == rule; });
            predicted.add(finding != profile.findings.end() ? static_cast<double>(finding->savingNs.value_or(0)) : 0);
        }
        fmt::print(kRow, rule, faulty.text(1e6), fixed.text(1e6), gains.text(1e6), predicted.text(1e6),
                   gains.median() < faulty.median() / 10
                       ? "small"
                       : fmt::format("{:+.0f}%", 100 * (predicted.median() / gains.median() - 1)));
    }
}

} // namespace gapline::test
