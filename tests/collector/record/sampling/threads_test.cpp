// Samples of threads that are many, or in a PID namespace.

#include "tests/collector/recording_test.h"

#include "collector/record/sampling/perf_ring.h"

namespace gapline::test {
namespace {

class SampledThreads : public RecordingTest {
protected:
    void SetUp() override
    {
        if (isEmulated())
            GTEST_SKIP() << "samples would be of the emulator";
    }

    static Words sampling(const Words& command) { return recording(command, {"--cpu-sampling", "auto"}); }

    int64_t sumOf(const std::string& column, const std::string& condition) const
    {
        return number(fmt::format("SELECT ifnull(sum({}), 0) FROM host_samples WHERE {}", column, condition));
    }
};

TEST_F(SampledThreads, AThreadInAPidNamespaceIsSampled)
{
    const Words unshare{"unshare", "--map-current-user", "--pid", "--fork"};
    if (run(unshare + Words{"true"}).status != 0)
        GTEST_SKIP() << "this system allows no namespaces";
    ASSERT_EQ(run(sampling(unshare + Words{built("host-scenarios"), "two_sleeps"})).status, 0);
    EXPECT_GT(sumOf("sleeping_ns", "function LIKE '%Sleep%'"), 0);
    EXPECT_EQ(query("SELECT DISTINCT tid FROM host_samples"), "1");
}

TEST_F(SampledThreads, AnIdlePoolTakesNeitherTheCallsNorTheSamplesOfAWorker)
{
    const Words limited{"prlimit", "--nofile=128"};
    ASSERT_EQ(run(limited + sampling({built("host-scenarios"), "idle_pool", "100"})).status, 0);
    EXPECT_EQ(callsOf("clFlush"), 100);
    EXPECT_EQ(callsOf("clEnqueueNDRangeKernel"), 200);
    EXPECT_EQ(query("SELECT value FROM meta WHERE key = 'state'"), "complete");
    if (PerfRing(0, 1'000'000'000).isOpen()) {
        EXPECT_GT(sumOf("running_ns", "function LIKE '%lateWork%'"), 0);
    }
}

TEST_F(SampledThreads, AThousandLiveThreadsLoseNoCall)
{
    useFakeDriver("instant");
    ASSERT_EQ(run(sampling({built("host-scenarios"), "idle_pool", "1000"})).status, 0);
    EXPECT_EQ(callsOf("clFlush"), 1000);
    EXPECT_EQ(callsOf("clEnqueueNDRangeKernel"), 200);
    EXPECT_EQ(query("SELECT value FROM meta WHERE key = 'state'"), "complete");
    EXPECT_TRUE(has(warningCodes(), "many-threads"));
}

} // namespace
} // namespace gapline::test
