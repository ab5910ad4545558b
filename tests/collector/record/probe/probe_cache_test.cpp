#include "collector/record/probe/cores.h"
#include "collector/record/probe/figures.h"
#include "collector/record/probe/probe_cache.h"
#include "tests/support/expectations.h"
#include "tests/support/scratch.h"

namespace gapline::test {
namespace {

using namespace std::literals;

class CachedAnswers : public testing::Test {
protected:
    ProbeCache after(std::chrono::seconds time) const { return ProbeCache(m_folder / "costs-0", m_start + time); }

    Scratch m_folder;
    ProbeCache::Time m_start = ProbeCache::clockTime();
};

TEST_F(CachedAnswers, AreAskedForAgainAtGrowingIntervalsAndLastAMonth)
{
    EXPECT_TRUE(after(0s).isDue());
    after(0s).addAnswer("one"s);
    EXPECT_FALSE(after(4min).isDue());
    EXPECT_TRUE(after(5min).isDue());
    after(24h).addAnswer("two"s);
    EXPECT_FALSE(after(24h + 59min).isDue());
    EXPECT_TRUE(after(25h).isDue());
    EXPECT_EQ(after(25h).answers<std::string>(), (std::vector<std::string>{"one", "two"}));
    EXPECT_EQ(after(30 * 24h).answers<std::string>(), std::vector<std::string>{"two"});
    EXPECT_EQ(m_folder.listing(), "costs-0");
}

TEST_F(CachedAnswers, OneFailureIsRetriedAtOnceAndManyAreNot)
{
    after(0s).addAnswer("kept"s);
    after(1h).addFailure();
    EXPECT_TRUE(after(1h).isDue());
    after(1h).addFailure();
    EXPECT_FALSE(after(1h + 59s).isDue());
    after(2h).addFailure();
    EXPECT_FALSE(after(2h + 9min).isDue());
    EXPECT_TRUE(after(2h + 10min).isDue());
    EXPECT_EQ(after(3h).answers<std::string>(), std::vector<std::string>{"kept"});
}

TEST_F(CachedAnswers, AFileOfTheLastReleaseOrADamagedOneHasNone)
{
    after(0s).addAnswer("whole"s);
    const std::string whole = readFile(m_folder / "costs-0");
    for (const std::string& text : {"cost\t0\t0\t1373\t0\t317327\n"s, whole.substr(0, whole.size() - 1)}) {
        m_folder.write("costs-0", text);
        EXPECT_TRUE(after(0s).answers<std::string>().empty()) << text;
        EXPECT_TRUE(after(0s).isDue());
    }
}

TEST(BestFigures, AreTheCostsOfTheQuickestMeasurementAndEachLimitAtItsBest)
{
    const DriverCosts slow{.latencyNs = 300'000, .bareGapNs = 317'327};
    const DriverCosts quick{.latencyNs = 14'000, .bareGapNs = 2858, .timed = {{{51, 570, 9}, {101, 160, 9}}}};
    for (const auto& answers : {std::vector{slow, quick}, std::vector{quick, slow}}) {
        const std::vector<ProfilingCostRow> costs = bestCostsIn(answers, DeviceId{1});
        ASSERT_EQ(costs.size(), 2U);
        EXPECT_EQ(costs[0].bareGapNs, 2858);
        EXPECT_EQ(costs[1].enqueueNs, 101);
    }
    const auto limits = bestLimitsIn({{10, 216, 900, {1, 9}, {1, 9}}, {82, 113, 11, {9, 1}, {9, 1}}});
    EXPECT_EQ(limits->memoryRate, 82);
    EXPECT_EQ(limits->floatRate, 216);
    EXPECT_EQ(limits->launchNs, 11);
    EXPECT_EQ(limits->pinnedRates, (std::array<int64_t, 2>{9, 9}));
}

TEST(CoreQuota, IsTheTightestOfTheGroupsAboveTheProcess)
{
    const Scratch root;
    const auto write = [&](const std::string& name, const std::string& text) {
        std::filesystem::create_directories((root.path() / name).parent_path());
        root.write(name, text);
    };
    EXPECT_EQ(coreQuota(root.path()), std::nullopt);
    write("proc/self/cgroup", "0::/jobs/mine\n");
    write("sys/fs/cgroup/jobs/mine/cpu.max", "max 100000\n");
    EXPECT_EQ(coreQuota(root.path()), std::nullopt);
    write("sys/fs/cgroup/jobs/cpu.max", "150000 100000\n");
    write("sys/fs/cgroup/cpu.max", "400000 100000\n");
    EXPECT_EQ(coreQuota(root.path()), 1.5);

    write("proc/self/cgroup", "3:cpuset:/jobs\n2:cpu,cpuacct:/job\n");
    write("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "50000\n");
    write("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
    EXPECT_EQ(coreQuota(root.path()), 0.5);
}

} // namespace
} // namespace gapline::test
