// When recording is on, on a scripted clock.

#include "collector/record/intake/schedule.h"

#include <gtest/gtest.h>

namespace gapline::test {
namespace {

/// P for a pause, R for a resumption and E for the end of a slice.
std::string changesAt(Schedule& schedule, int64_t nowNs)
{
    std::string letters;
    schedule.follow(nowNs, [&](Schedule::Change change) { letters += "PRE"[static_cast<size_t>(change)]; });
    return letters;
}

TEST(Schedule, ADurationCountsFromTheEndOfTheDelayAndAppliesToLaterSlices)
{
    Schedule schedule({.delayNs = 100, .durationNs = 50});
    EXPECT_EQ(changesAt(schedule, 1000), "P");
    EXPECT_EQ(changesAt(schedule, 1099), "");
    EXPECT_EQ(changesAt(schedule, 1120), "R");
    EXPECT_EQ(changesAt(schedule, 1169), "");
    EXPECT_EQ(changesAt(schedule, 1170), "PE");
    EXPECT_EQ(schedule.resume(0), std::nullopt);

    EXPECT_EQ(schedule.beginSlice(7), 7);
    EXPECT_EQ(changesAt(schedule, 2000), "R");
    EXPECT_EQ(changesAt(schedule, 2007), "PE");
    EXPECT_EQ(schedule.beginSlice(0), 50);
}

TEST(Schedule, APauseIsAGapUnlessItEndsTheSlice)
{
    Schedule gaps({.durationNs = 50});
    EXPECT_EQ(changesAt(gaps, 0), "");
    EXPECT_FALSE(gaps.pause());
    EXPECT_EQ(gaps.resume(0), 0);
    EXPECT_FALSE(gaps.pause());
    EXPECT_EQ(changesAt(gaps, 50), "PRPE");

    Schedule slices({.startsPaused = true, .endsAtPause = true});
    EXPECT_FALSE(slices.pause()) << "nothing has begun";
    slices.resume(0);
    EXPECT_TRUE(slices.pause());
    EXPECT_EQ(changesAt(slices, 0), "PRPE");
}

} // namespace
} // namespace gapline::test
