// Which commands `--device-timing auto` times, and `gapline profile`. A slow or busy machine buys more timing, so these
// tests expect only what holds at any speed. timing_policy_test.cpp has the budget itself.

#include "collector/wire/helper_messages.h"
#include "model/profile/profile.h"
#include "model/store/trace_loader.h"
#include "tests/collector/record/probe/quiet_figures.h"
#include "tests/collector/recording_test.h"

namespace gapline::test {
namespace {

class AutoTiming : public RecordingTest {
protected:
    const Words m_auto{"--device-timing", "auto"};
    int64_t timedCount() const { return number("SELECT count(end_ns) FROM device_commands"); }
};

TEST_F(AutoTiming, WhatThereIsNoTimeForIsLeftUntimedAndEstimated)
{
    useFakeDriver("instant");
    ASSERT_EQ(record(scenario({"kernels", "50000"}), m_auto).status, 0);
    EXPECT_EQ(warningCodes(), "");
    expectCausal();
    // Even a run that is all surprises pays for less than its own length, beyond what the budget starts with. Timing
    // all of these commands would cost half a second.
    constexpr int64_t kTimingNs = 10'000;
    constexpr int64_t kSavingsAndOverdraftNs = 10'000'000;
    const int64_t runNs = number("SELECT max(end_ns) - min(start_ns) FROM api_calls");
    EXPECT_LT(timedCount() * kTimingNs, kSavingsAndOverdraftNs + runNs);
    EXPECT_EQ(number("SELECT count(*) FROM device_commands WHERE state = 'untimed'"), 50'000 - timedCount());

    const Profile profile(loadTrace(trace()));
    EXPECT_EQ(profile.trace.estimatedCount, 50'000 - timedCount());
    EXPECT_EQ(profile.totals.kernels.at(0).timedCount, timedCount());
    EXPECT_GT(profile.trace.enqueueCostNs, 0);
}

TEST_F(AutoTiming, ProfilingIsSwitchedOffBetweenBurstsWhereTheProgramsOwnEventsWouldPayForIt)
{
    useFakeDriver("costly");
    for (const int threads : {1, 3}) {
        SCOPED_TRACE(threads);
        const Outcome outcome = record(scenario({"eventful", std::to_string(threads)}), m_auto + Words{"--force"});
        ASSERT_EQ(outcome.status, 0) << outcome.err;
        EXPECT_TRUE(outcome.out.ends_with(" 0\n"));
        EXPECT_EQ(warningCodes(), "");
        EXPECT_GT(timedCount(), 12);
        // A thread cannot switch while another is in an enqueue, so with several some more are profiled. The trace says
        // which.
        const int64_t profiledCount = std::stoll(outcome.out);
        EXPECT_EQ(profiledCount, timedCount() + number("SELECT count(*) FROM commands WHERE profiled"));
        EXPECT_TRUE(threads > 1 || profiledCount == timedCount());
    }
}

TEST_F(AutoTiming, OnRocmOnlyTheTimedCommandsAreProfiled)
{
    useFakeDriver("amd profiles-all");
    const Outcome outcome = record(scenario({"eventful", "1"}), m_auto);
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(outcome.out, fmt::format("{} 0\n", timedCount()));
    EXPECT_EQ(number("SELECT count(*) FROM commands WHERE profiled"), 0);
}

TEST_F(AutoTiming, TheStatedCostHasEveryCommandOfAQueueThatCannotBeSwitched)
{
    useFakeDriver("profiles-all instant");
    ASSERT_EQ(record(scenario({"kernels", "5000"}), m_auto).status, 0);
    EXPECT_EQ(number("SELECT count(*) FROM commands WHERE profiled"), 5000 - timedCount());
    // The fake driver takes 8 µs for each.
    alterFile(trace(), "INSERT INTO profiling_costs VALUES (1, 0, 8000, 8000, 8000, 0, 8000, 8000, 8000)");
    const Profile profile(loadTrace(trace()));
    EXPECT_GE(profile.overhead.driverNs.value_or(0), 5000 * 8000);
    EXPECT_GT(profile.overhead.loopDelayNs.value_or(0), 0);

    // No command can cost more for not being timed.
    alterFile(trace(), "UPDATE profiling_costs SET stream_ns = 100");
    EXPECT_EQ(loadTrace(trace()).devices.at(0).profiledQueueCosts[0].value_or(ProfilingCost()).streamNs, 100);
}

TEST_F(AutoTiming, ALaunchWithAnArgumentOfAnotherSizeIsTimed)
{
    useFakeDriver();
    ASSERT_EQ(record(scenario({"rare_argument"}), m_auto).status, 0);
    EXPECT_EQ(number("SELECT count(DISTINCT scalars_hash) FROM commands"), 2);
    EXPECT_EQ(number("SELECT count(end_ns) FROM device_commands WHERE id % 1000 = 0"), 4);
}

TEST_F(AutoTiming, RecordPointsToItOnlyWhenTimingSlowedTheProgram)
{
    useFakeDriver("costly instant");
    m_variables["XDG_CACHE_HOME"] = m_folder / "cache";
    record(scenario({"kernels", "1"}));
    cacheCostsOf(trace(), m_variables);
    // A cost in place of the measured one. It adds up to more than 5 ms for the long run alone, at any speed.
    const AddedCost cost{.enqueueNs = 100'000};
    std::filesystem::path costs;
    for (const auto& file : std::filesystem::directory_iterator(m_folder / "cache/gapline")) {
        if (file.path().filename().string().starts_with("costs-"))
            costs = file;
    }
    ASSERT_TRUE(std::filesystem::remove(costs));
    ProbeCache(costs).addAnswer(DriverCosts{.timed = {cost, cost}});
    const auto isPointedTo = [&](const char* count, const Words& options) {
        return has(run(Words{gapline(), "record"} + options + scenario({"kernels", count})).err,
                   "--device-timing auto");
    };
    EXPECT_TRUE(isPointedTo("5000", {}));
    EXPECT_FALSE(isPointedTo("50", {}));
    EXPECT_FALSE(isPointedTo("5000", m_auto));
}

TEST_F(AutoTiming, LongCommandsAreAllTimedOnceAWaitHasShownThatTheyAreLong)
{
    useFakeDriver("millisecond");
    ASSERT_EQ(record(scenario({"kernels", "200"}), m_auto).status, 0);
    EXPECT_EQ(number("SELECT count(end_ns) FROM device_commands WHERE id > 10"), 190);
}

TEST_F(AutoTiming, AKernelsFirstLaunchIsTimedEvenIfAnotherHasItsName)
{
    useFakeDriver();
    ASSERT_EQ(record(scenario({"namesakes"}), m_auto).status, 0);
    EXPECT_EQ(number("SELECT count(end_ns) FROM device_commands WHERE id > 600"), 20);
}

TEST_F(AutoTiming, ProfileRecordsReportsAndExitsAsTheProgramDoes)
{
    SKIP_WITHOUT_TIMES();
    const Outcome outcome =
        run({gapline(), "profile", "-o", "t.gapline", "sh", "-c", built("scenarios") + " kernels 3000; exit 7"});
    EXPECT_EQ(outcome.status, 7);
    EXPECT_EQ(outcome.out, "done\n" + run({gapline(), "report", "t.gapline"}).out);
    expectCausal();
    EXPECT_EQ(run({gapline(), "profile", "no-such-program"}).status, 127);
    EXPECT_EQ(run({gapline(), "profile"}).status, 125);
}

} // namespace
} // namespace gapline::test
