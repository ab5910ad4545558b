// What the tracer adds to one step of OpenMM's calls, on a driver that does nothing. It shows changes of 1%, which the
// real program's noise hides.

#include "collector/launch/install_paths.h"
#include "tests/bench/bench.h"

namespace gapline::test {

void benchCalls(const BenchOptions& options)
{
    const Words command{"python3", installedPath("tests/programs/md_calls.py"), installedPath("tests/libmd-calls.so")};
    const Words traced = recorded(command, {"--device-timing", "auto", "--no-calibration"});
    constexpr const char* kRow = "  {:<8} {:>24} {:>24} {:>8}\n";
    fmt::print("Nanoseconds for a step of 182 calls, median and range of {} runs\n", options.runs);
    fmt::print(kRow, "caches", "bare", "traced", "added");
    for (const bool isDirty : {false, true}) {
        Variables variables;
        if (isDirty)
            variables["GAPLINE_NULL_DIRTY"] = "1";
        Readings bareNs;
        Readings tracedNs;
        for (int run = 0; run < options.runs; ++run) {
            bareNs.add(Measured(command, Scratch(), variables).figure());
            tracedNs.add(Measured(traced, Scratch(), variables).figure());
        }
        fmt::print(kRow, isDirty ? "evicted" : "warm", bareNs.text(), tracedNs.text(),
                   fmt::format("{:.0f}", tracedNs.median() - bareNs.median()));
    }
}

} // namespace gapline::test
