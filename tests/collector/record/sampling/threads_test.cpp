// Samples of threads that are many, in a PID namespace, or in many groups.

#include "tests/collector/recording_test.h"

#include "collector/record/sampling/perf_ring.h"

#include <fmt/ranges.h>
#include <numeric>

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

    /// Each function sleeps 200 times for 4 ms. On a busy machine some of that time has no stack, and a wait for
    /// a core can be taken for a part of the sleep before it.
    void expectEqualSleeps(const Words& launcher)
    {
        constexpr double kSleptNs = 800e6;
        ASSERT_EQ(run(sampling(launcher + Words{built("host-scenarios"), "two_sleeps"})).status, 0);
        const int64_t firstNs = sumOf("sleeping_ns", "function LIKE '%firstSleep%'");
        const int64_t secondNs = sumOf("sleeping_ns", "function LIKE '%secondSleep%'");
        const int64_t unplacedNs = sumOf("sleeping_ns", "function IS NULL");
        const double slackNs = kSleptNs / 6 + unplacedNs + sumOf("runnable_ns", "1");
        EXPECT_GT(firstNs + secondNs + unplacedNs, 1.8 * kSleptNs);
        EXPECT_GT(std::min(firstNs, secondNs), 0);
        EXPECT_NEAR(firstNs, secondNs, slackNs);
    }
};

TEST_F(SampledThreads, TwoSleepsInARowHaveTheirOwnTimes)
{
    expectEqualSleeps({});
}

TEST_F(SampledThreads, AThreadInAPidNamespaceIsSampled)
{
    const Words unshare{"unshare", "--map-current-user", "--pid", "--fork"};
    if (run(unshare + Words{"true"}).status != 0)
        GTEST_SKIP() << "this system allows no namespaces";
    expectEqualSleeps(unshare);
    EXPECT_EQ(query("SELECT DISTINCT tid FROM host_samples"), "1");
}

TEST_F(SampledThreads, AThreadInAThousandGroupsHasItsSleeps)
{
    std::vector<int> groups(1000);
    std::iota(groups.begin(), groups.end(), 1'000'000'000);
    const Words setpriv{"setpriv", "--groups", fmt::format("{}", fmt::join(groups, ","))};
    if (run(setpriv + Words{"true"}).status != 0)
        GTEST_SKIP() << "only root can set groups";
    expectEqualSleeps(setpriv);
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
