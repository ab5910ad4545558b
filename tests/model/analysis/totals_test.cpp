#include "tests/model/simulation.h"

#include <gtest/gtest.h>

namespace gapline::test {
namespace {

TEST(Totals, BytesAreCountedWhetherOrNotATransferWasTimed)
{
    Simulation run;
    run.transfer("READ_BUFFER", {.bytes = 1'000'000, .blocking = true});
    for (int i = 0; i < 99; ++i) {
        Command& small = run.trace.commands[run.transfer("READ_BUFFER", {.bytes = 4, .blocking = true})];
        small.ns.fill(kNoTime);
        small.state = CommandState::Untimed;
    }
    run.trace.isAutoTimed = true;
    const auto profile = run.profile();
    EXPECT_EQ(profile->totals.transfers.at(0).bytes, 1'000'396);
    EXPECT_EQ(profile->totals.transfers.at(0).timedBytes, 1'000'000);
}

} // namespace
} // namespace gapline::test
