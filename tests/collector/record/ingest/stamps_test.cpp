// Other drivers' clocks and bad stamps, as the fake driver plays them.

#include "tests/collector/recording_test.h"

#include <csignal>

namespace gapline::test {
namespace {

class FakeClock : public RecordingTest {
protected:
    /// Returns how many kernels have each of the four times.
    std::string play(const std::string& script, int rounds = 4)
    {
        useFakeDriver(script);
        const Outcome traced = record(scenario({"rounds", std::to_string(rounds)}));
        EXPECT_EQ(traced.status, 0) << traced.err;
        expectCausal();
        EXPECT_EQ(number("SELECT count(*) FROM device_commands WHERE name = 'increment' AND end_ns - start_ns NOT "
                         "BETWEEN 19985 AND 20015"),
                  0);
        return query("SELECT count(queued_ns), count(submit_ns), count(start_ns), count(end_ns) FROM device_commands "
                     "WHERE type = 'NDRANGE_KERNEL'");
    }

    std::string warnings() const { return query("SELECT code, count FROM warnings"); }
};

TEST_F(FakeClock, NvidiasEpochDriftAndBarriers)
{
    EXPECT_EQ(play("nvidia", 150), "750|750|750|750");
    EXPECT_EQ(query("SELECT DISTINCT raw_queued, raw_submit, queued_ns, submit_ns, end_ns > 0 FROM device_commands "
                    "WHERE type = 'BARRIER'"),
              "0|0|||1");
    // The driver made each stamp from a known host time, so the fit can be held against the truth and its own claim.
    const std::string errorNs =
        "abs(start_ns - (raw_start - 1800000000000000000) + (raw_start - 1800000000000000000) / 125001)";
    EXPECT_LE(number("SELECT max(" + errorNs + ") FROM device_commands"), number("SELECT error_ns + 3 FROM clocks"));
    EXPECT_EQ(number("SELECT count(*) FROM device_commands d JOIN api_calls a ON a.id = d.call_id WHERE d.type = "
                     "'NDRANGE_KERNEL' AND d.queued_ns > a.end_ns"),
              0);
    expectWhole();
}

TEST_F(FakeClock, NvidiasEmptyUnmapTakesNothingFromTheMapBeforeIt)
{
    useFakeDriver("nvidia");
    record(scenario({"map_and_unmap"}));
    EXPECT_EQ(query("SELECT type, state, round((end_ns - start_ns) / 1000.0) FROM device_commands"),
              "MAP_BUFFER|finished|20.0\nUNMAP_MEM_OBJECT|empty|");
    expectWhole();
}

TEST_F(FakeClock, IntelsMarkersAreNoFault)
{
    EXPECT_EQ(play("intel"), "20|20|20|20");
    EXPECT_EQ(query("SELECT count(queued_ns), count(end_ns) FROM device_commands WHERE type = 'MARKER'"), "0|4");
    expectWhole();
}

TEST_F(FakeClock, StartBeforeSubmitLosesSubmit)
{
    EXPECT_EQ(play("start-before-submit"), "20|16|20|20");
    EXPECT_EQ(warnings(), "bad-stamps|4");
}

TEST_F(FakeClock, EndBeforeStartLosesBoth)
{
    EXPECT_EQ(play("end-before-start"), "20|20|16|16");
    EXPECT_EQ(warnings(), "bad-stamps|4");
}

TEST_F(FakeClock, ZerosAreMissing)
{
    EXPECT_EQ(play("nvidia all-zero"), "16|16|16|16");
    EXPECT_EQ(warnings(), "bad-stamps|4");
}

TEST_F(FakeClock, AbsurdEndIsMissing)
{
    EXPECT_EQ(play("absurd-end"), "20|20|20|16");
    EXPECT_TRUE(
        has(run({gapline(), "report", "t.gapline"}).out, "4 commands had a zero, reversed or absurd timestamp"));
}

TEST_F(FakeClock, StampsOfAWholeBatchAreGivenToNoCommand)
{
    useFakeDriver("lazy batch");
    record(scenario({"kernels", "20"}));
    EXPECT_EQ(query("SELECT count(start_ns), count(raw_start) FROM device_commands"), "0|20");
    EXPECT_EQ(warnings(), "shared-stamps|20");
}

TEST_F(FakeClock, LazySubmissionLandsInTheWait)
{
    EXPECT_EQ(play("lazy"), "20|20|20|20");
    EXPECT_EQ(number("SELECT count(DISTINCT d.id) FROM device_commands d, api_calls a, clocks WHERE a.name = "
                     "'clFinish' AND d.submit_ns BETWEEN a.start_ns - error_ns AND a.end_ns + error_ns"),
              28);
    expectWhole();
}

TEST_F(FakeClock, QueuedMayBeStampedLate)
{
    EXPECT_EQ(play("lazy late-queued"), "20|20|20|20");
    expectWhole();
}

TEST_F(FakeClock, ABlockingWriteThatReturnsEarlyDoesNotBendTheClock)
{
    const std::string sql = "SELECT sum(d.end_ns > a.end_ns) > 0, sum(d.queued_ns NOT BETWEEN a.start_ns AND "
                            "a.end_ns) FROM device_commands d JOIN api_calls a ON a.id = d.call_id";
    useFakeDriver("early-write");
    record(scenario({"blocking_writes"}));
    EXPECT_EQ(query(sql), "1|0");
    EXPECT_EQ(warningCodes(), "");

    useFakeDriver("nvidia");
    record(scenario({"blocking_writes"}), {"--force"});
    expectWhole();
}

TEST_F(FakeClock, AClockThatJumpsGoesOnAsAnother)
{
    EXPECT_EQ(play("nvidia jump"), "20|20|20|20");
    EXPECT_EQ(number("SELECT count(*) FROM clocks"), 2);
    expectWhole();
}

TEST_F(FakeClock, RocmsKernelTimesSurviveASuspend)
{
    const Words afterSuspend{"unshare", "--map-root-user", "--time", "--fork", "--boottime", "5000"};
    if (run(afterSuspend + Words{"true"}).status != 0)
        GTEST_SKIP() << "this needs a time namespace";
    useFakeDriver("rocm");
    ASSERT_EQ(run(afterSuspend + recording(scenario({"rounds", "4"}))).status, 0);
    EXPECT_EQ(
        query("SELECT count(*), round(avg(end_ns - start_ns) / 1000) FROM device_commands WHERE name = 'increment'"),
        "20|20.0");
    expectWhole();
}

TEST_F(FakeClock, ARunOnAClockOfItsOwnIsKept)
{
    EXPECT_EQ(play("two-clocks"), "0|0|20|20");
}

TEST_F(FakeClock, PlaceholdersAreNoTimes)
{
    EXPECT_EQ(play("placeholders"), "0|0|0|0");
    EXPECT_EQ(warnings(), "no-stamps|20");
}

TEST_F(FakeClock, AmdsDevicesAreToldApartByTheirTopology)
{
    useFakeDriver("rocm");
    record(scenario({"kernels", "1"}));
    EXPECT_EQ(query("SELECT identity FROM devices"), "pci:c3:02.1");
}

TEST_F(FakeClock, ACrashOnUnmapIsExplainedAndCanBeAvoided)
{
    useFakeDriver("unmap-crash");
    m_variables["ASAN_OPTIONS"] = m_variables["TSAN_OPTIONS"] = "handle_segv=0:detect_leaks=0";
    const Outcome crashed = record(scenario({"map_and_unmap"}));
    EXPECT_EQ(crashed.status, 128 + SIGSEGV);
    EXPECT_TRUE(has(crashed.err, "Record it with --no-unmap-times"));
    EXPECT_EQ(record(scenario({"map_and_unmap"}), {"--force", "--no-unmap-times"}).status, 0);
    EXPECT_EQ(query("SELECT type, state FROM device_commands"), "MAP_BUFFER|finished\nUNMAP_MEM_OBJECT|untimed");
}

} // namespace
} // namespace gapline::test
