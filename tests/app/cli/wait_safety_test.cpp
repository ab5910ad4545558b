// What else a wait can be there for, in real programs: a kernel's output, callbacks, and a limit on memory.

#include "model/analysis/wait_verdict.h"
#include "model/base/strings.h"
#include "model/store/trace_loader.h"
#include "tests/collector/recording_test.h"

namespace gapline::test {
namespace {

class WaitSafety : public RecordingTest {
protected:
    WaitVerdict firstWaitOf(const Words& command)
    {
        const Outcome recorded = record(command, {"--force", "--no-source", "--no-calibration"});
        EXPECT_EQ(recorded.status, 0) << recorded.err;
        return judgeWaits(Evidence(loadTrace(trace()))).at(0);
    }

    /// Expects the output to stay as it is.
    int64_t droppedWaitsOf(const Words& command)
    {
        const Outcome changed = run(Words{gapline(), "try", "--everywhere", "drop-wait"} + command);
        EXPECT_EQ(changed.out, run(command).out);
        return parseInteger(before(after(changed.err, "applied to "), " ")).value_or(-1);
    }
};

class WayToPrintf : public WaitSafety, public testing::WithParamInterface<std::string> {};

TEST_P(WayToPrintf, MakesAWaitConditionalAndKeepsItInATrial)
{
    const Words program = scenario({"printing_kernel", GetParam()});
    EXPECT_EQ(firstWaitOf(program).reason, WaitReason::KernelPrints);
    EXPECT_EQ(droppedWaitsOf(program), 0);
}

TEST_P(WayToPrintf, ChangesNothingForAKernelThatDoesNotPrint)
{
    const Words program = scenario({"silent_kernel", GetParam()});
    EXPECT_EQ(firstWaitOf(program).level(), Safety::Safe);
    EXPECT_EQ(readFile(trace()).find("kernel void"), std::string::npos);
    EXPECT_EQ(droppedWaitsOf(program), 20);
}

INSTANTIATE_TEST_SUITE_P(Kernels, WayToPrintf, testing::Values("header", "option", "link", "binary"),
                         [](const auto& test) { return test.param; });

TEST_F(WaitSafety, TheOnlyBrakeOnMemoryIsConditional)
{
    const WaitVerdict verdict = firstWaitOf(scenario({"buffer_per_round"}));
    EXPECT_EQ(verdict.reason, WaitReason::HoldsMemory);
    EXPECT_EQ(verdict.conditions.heldBytes, 19 << 20);
}

TEST_F(WaitSafety, AWaitBeforeACallbackIsConditional)
{
    EXPECT_EQ(firstWaitOf(scenario({"callback_per_round"})).reason, WaitReason::CallsBack);
    EXPECT_EQ(firstWaitOf(scenario({"buffer_per_round", "callback"})).reason, WaitReason::CallsBack);
}

TEST_F(WaitSafety, ATraceSaysWhetherItsTimingWasAutomatic)
{
    for (const std::string timing : {"auto", "all"}) {
        ASSERT_EQ(record(scenario({"kernels", "3"}), {"--force", "--device-timing", timing}).status, 0);
        EXPECT_EQ(loadTrace(trace()).isAutoTimed, timing == "auto");
    }
}

} // namespace
} // namespace gapline::test
