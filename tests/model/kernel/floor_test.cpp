#include "model/report/lines_text.h"

#include <gtest/gtest.h>

namespace gapline::test {
namespace {

Tuning kernelWithFloor(double memoryShare)
{
    Tuning tuning;
    tuning.baseline.ns = 1'000'000;
    tuning.lines.roofline = Roofline{.memoryBytes = 1024, .memoryShare = memoryShare};
    return tuning;
}

std::string floorOf(const Tuning& tuning)
{
    return describeLines(tuning).back().text;
}

TEST(Floor, IsNearOnlyWhereTheMeasurementShowsIt)
{
    EXPECT_EQ(floorOf(kernelWithFloor(0.5)),
              "Floor: It must move 1.00 KiB, which this device was seen to do in 500 µs: 50% of its 1.00 ms.");
    EXPECT_TRUE(floorOf(kernelWithFloor(0.8)).starts_with("The kernel is near its floor"));
    EXPECT_TRUE(floorOf(kernelWithFloor(0.72)).starts_with("Floor: "));
    EXPECT_NE(floorOf(kernelWithFloor(1.2)).find("is no faster"), std::string::npos);
    EXPECT_TRUE(floorOf(kernelWithFloor(3)).ends_with("Its floor was not measured."));
}

TEST(Floor, IsNotNearBesideAProblem)
{
    Tuning tuning = kernelWithFloor(0.8);
    tuning.lines.problems.push_back(
        {.symptom = {.removal = Removal::DropPrintf}, .savedShare = 0.5, .streamNs = 4'000'000});
    EXPECT_TRUE(describeLines(tuning)[0].text.ends_with("it costs 2.00 ms of 4.00 ms (50%)."));
    EXPECT_TRUE(floorOf(tuning).starts_with("Floor: "));
}

TEST(Floor, IsNeverAboveATimeWithTheSameOutput)
{
    const GroupTrial quick{.ns = 600'000, .match = Match::Identical};
    std::vector<Tuning> tunings(5, kernelWithFloor(0.85));
    tunings[0].candidates = {quick};
    tunings[1].rewrites.alone = {{.trial = quick}};
    tunings[2].rewrites.kernelOnly = {.trial = quick};
    tunings[3].rewrites.withHost = {.trial = quick};
    tunings[4].lines.problems = {{.savedShare = 0.4, .hasSameOutput = true}};
    for (Tuning& tuning : tunings) {
        tuning.holdFloorToMeasured();
        EXPECT_TRUE(floorOf(tuning).ends_with("in 600 µs: 60% of its 1.00 ms.")) << floorOf(tuning);
    }

    Tuning wrong = kernelWithFloor(0.85);
    wrong.candidates = {{.ns = 600'000, .match = Match::Differs}};
    wrong.lines.problems = {{.savedShare = 0.4}};
    wrong.holdFloorToMeasured();
    EXPECT_EQ(wrong.lines.roofline->floorShare(), 0.85);
}

TEST(Floor, IsDroppedIfAKernelWithTheSameOutputIsFarBelowIt)
{
    Roofline roofline{.memoryShare = 0.1, .arithmeticShare = 0.9};
    roofline.holdToMeasured(0.5);
    EXPECT_EQ(roofline.floorShare(), 0.1);
    EXPECT_TRUE(roofline.isBoundByMemory());
    roofline.holdToMeasured(0.05);
    EXPECT_EQ(roofline.floorShare(), std::nullopt);
}

} // namespace
} // namespace gapline::test
