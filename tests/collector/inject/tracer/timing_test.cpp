// Which commands `--device-timing auto` times, and `gapline profile`.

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

TEST_F(AutoTiming, ShortCommandsAreTimedInBurstsFromWaitToWaitAndTheRestIsEstimated)
{
    useFakeDriver();
    ASSERT_EQ(record(scenario({"kernels", "5000"}), m_auto).status, 0);
    EXPECT_EQ(warningCodes(), "");
    expectCausal();
    const int64_t runNs = number("SELECT max(end_ns) - min(start_ns) FROM api_calls WHERE name = 'clFinish'");
    // A machine that holds the program up makes unexplained time, which buys more. So the bound is loose, and the
    // budget itself is tested on a simulated clock.
    const int64_t kTimingNs = 10'000;
    EXPECT_LT(timedCount() * kTimingNs, 5'000'000 + runNs / 3);
    // Rounds have ten commands.
    const int64_t wholeRounds = number("SELECT count(*) FROM (SELECT 1 FROM device_commands GROUP BY (id - 1) / 10 "
                                       "HAVING count(end_ns) = 10)");
    EXPECT_GE(wholeRounds, 4);
    EXPECT_GT(10 * wholeRounds, timedCount() / 2);
    EXPECT_EQ(query("SELECT DISTINCT state FROM device_commands WHERE end_ns IS NULL"), "untimed");

    const Profile profile(loadTrace(trace()));
    EXPECT_GT(profile.trace.estimatedCount, 0);
    EXPECT_EQ(profile.totals.kernels.at(0).timedCount, timedCount());
    EXPECT_GT(profile.trace.enqueueCostNs, 0);
}

TEST_F(AutoTiming, ProfilingIsSwitchedOffBetweenBurstsWhereTheProgramsOwnEventsWouldPayForIt)
{
    useFakeDriver("costly");
    for (const char* threads : {"1", "3"}) {
        SCOPED_TRACE(threads);
        const Outcome outcome = record(scenario({"eventful", threads}), m_auto + Words{"--force"});
        ASSERT_EQ(outcome.status, 0) << outcome.err;
        EXPECT_TRUE(outcome.out.ends_with(" 0\n"));
        EXPECT_EQ(warningCodes(), "");
        EXPECT_GT(timedCount(), 12);
        // A thread cannot switch while another is in an enqueue, so with several a few more are profiled.
        EXPECT_LE(std::stoll(outcome.out), threads[0] == '1' ? timedCount() : 6000);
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
    m_variables["XDG_CACHE_HOME"] = m_folder / "cache";
    ASSERT_EQ(record(scenario({"kernels", "5000"}), m_auto + Words{"--no-calibration"}).status, 0);
    EXPECT_EQ(number("SELECT count(*) FROM commands WHERE profiled"), 5000 - timedCount());
    // The fake driver takes 8 µs for each. A busy machine can only add to what the probe finds.
    EXPECT_GT(cacheCostsOf(trace(), m_variables).at(0).ofQueueNs[0].value_or(0), 4000);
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
