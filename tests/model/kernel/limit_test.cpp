#include "model/report/limit_text.h"
#include "tests/support/expectations.h"

namespace gapline::test {
namespace {

/// A launch of 1 ms that fills a device whose memory moves 64 MB in that time.
class KernelLimits : public testing::Test {
protected:
    /// The limit's name and its evidence, as they are shown.
    std::string verdict() const
    {
        const KernelLimit limit = judgeLimit(m_evidence);
        return nameOf(limit.kind()) + (": " + explainLimit(limit, m_evidence).evidence);
    }

    void setGpuCounters(double unitsBusy, double occupancy, double bandwidth, double doubles)
    {
        m_evidence.counters = {{"sm_busy_percent", unitsBusy},
                               {"occupancy_percent", occupancy},
                               {"dram_bandwidth_percent", bandwidth},
                               {"fp32_percent", 1},
                               {"fp64_percent", doubles}};
    }

    LimitEvidence m_evidence{.shape = {.items = 16'384, .groupItems = 64, .computeUnits = 16},
                             .ns = 1'000'000,
                             .changedBytes = 1'000'000,
                             .blockBytes = {1'000'000, 8'000'000},
                             .limits = DeviceLimits{.memoryRate = 64'000'000'000, .launchNs = 5000}};
};

TEST_F(KernelLimits, TheBusierOfMemoryAndArithmeticIsTheLimit)
{
    setGpuCounters(100, 90, 80, 60);
    EXPECT_EQ(verdict(), "memory: It uses 80% of the memory's bandwidth.");
    setGpuCounters(100, 90, 60, 80);
    EXPECT_TRUE(has(verdict(), "compute: It keeps the double units 80% busy"));
}

TEST_F(KernelLimits, BusyUnitsDoNotHideSmallGroups)
{
    setGpuCounters(100, 90, 5, 80);
    m_evidence.shape.groupItems = 1;
    m_evidence.otherSizeNs = 600'000;
    EXPECT_TRUE(has(verdict(), "compute: "));
    m_evidence.otherSizeNs = 100'000;
    EXPECT_TRUE(has(verdict(), "occupancy: Work-groups of 1 leave most lanes empty"));
}

TEST_F(KernelLimits, AGpuThatWaitsIsToldApartByItsCounters)
{
    setGpuCounters(30, 10, 5, 5);
    EXPECT_TRUE(has(verdict(), "occupancy: Only 30% of the compute units"));
    setGpuCounters(100, 90, 5, 5);
    EXPECT_TRUE(has(verdict(), "mostly wait"));
    setGpuCounters(100, 12, 5, 5);
    EXPECT_TRUE(has(verdict(), "occupancy: Its occupancy of 12%"));
    m_evidence.occupancy = Occupancy{0.125, Occupancy::Limiter::Registers};
    EXPECT_TRUE(has(explainLimit(judgeLimit(m_evidence), m_evidence).advice, "fewer registers"));
    m_evidence.atomicFunction = "atomic_add";
    EXPECT_TRUE(has(verdict(), "unknown: Neither memory"));
    EXPECT_TRUE(has(verdict(), "it uses atomic_add"));
}

TEST_F(KernelLimits, AShortOrNarrowLaunchNeedsNoCounters)
{
    m_evidence.shape.items = 512;
    EXPECT_EQ(verdict(), "occupancy: It has too few work-groups: 8 for 16 compute units.");
    m_evidence.ns = 4000;
    EXPECT_TRUE(has(verdict(), "launch: "));
}

TEST_F(KernelLimits, WithoutCountersOnlyWhatTheBoundsProveIsSaid)
{
    EXPECT_TRUE(has(verdict(), "unknown: Moving each argument once would take 16% of its time. That is only a bound"));
    m_evidence.mayUseMemoryInLoops = false;
    EXPECT_TRUE(has(verdict(), "compute: "));
    // A large input may hardly be read, but a large output was written.
    m_evidence.blockBytes = {20'000'000, 60'000'000};
    EXPECT_TRUE(has(verdict(), "unknown: "));
    m_evidence.changedBytes = 20'000'000;
    EXPECT_TRUE(has(verdict(), "memory: It moves about"));
    m_evidence.limits.reset();
    EXPECT_TRUE(has(verdict(), "unknown: The device's limits could not be measured"));
}

TEST_F(KernelLimits, CacheMissesAreTrafficToMemoryOnlyIfTheyAreOfTheLastCache)
{
    m_evidence.counters = {{"cycles", 1e6}, {"instructions", 2e6}};
    EXPECT_EQ(verdict(), "compute: The cores finish 2.0 instructions in a cycle.");
    m_evidence.counters.push_back({"cache_misses", 900'000});
    EXPECT_TRUE(has(verdict(), "unknown: "));
    m_evidence.missesReachMemory = true;
    EXPECT_TRUE(has(verdict(), "memory: "));
    EXPECT_EQ(describeUse(judgeLimit(m_evidence).uses.at(0)), "90% (at least)");
}

TEST(TooFewGroups, OnIntelsGpusALargeGroupCoversSeveralExecutionUnits)
{
    EXPECT_TRUE(hasTooFewGroups({.items = 48 * 256, .groupItems = 256, .computeUnits = 96}));
    EXPECT_FALSE(hasTooFewGroups({.items = 49 * 256, .groupItems = 256, .computeUnits = 96}));
    EXPECT_FALSE(hasTooFewGroups({.items = 1024, .groupItems = 256, .computeUnits = 96, .countsExecutionUnits = true}));
    EXPECT_TRUE(hasTooFewGroups({.items = 64, .groupItems = 16, .computeUnits = 96, .countsExecutionUnits = true}));
}

} // namespace
} // namespace gapline::test
