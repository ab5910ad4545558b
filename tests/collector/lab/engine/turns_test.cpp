// The verdicts on speed, with scripted times.

#include "collector/lab/engine/turns.h"
#include "collector/launch/machine_load.h"
#include "model/base/statistics.h"
#include "tests/support/child.h"
#include "tests/support/expectations.h"

#include <list>
#include <random>
#include <thread>

namespace gapline::test {
namespace {

/// A loop of a second in a run of two, with noise on each.
class NoisyProgram {
public:
    explicit NoisyProgram(double spread) : m_noise(0, spread) {}

    Timing time(double loopFactor, double restFactor = 1, std::optional<double> limitShare = {})
    {
        const auto run = [&](size_t variant, int) {
            const bool isBaseline = variant == Turns::kBaseline;
            const auto loopNs = static_cast<int64_t>(1e9 * (isBaseline ? 1 : loopFactor) * m_noise(m_random));
            const auto restNs = static_cast<int64_t>(1e9 * (isBaseline ? 1 : restFactor) * m_noise(m_random));
            return std::optional(RunTime{loopNs + restNs, {loopNs}});
        };
        return timeInTurns({.mostPairs = 30, .run = run, .limitShare = limitShare}).at(0).value();
    }

private:
    std::mt19937 m_random{24};
    std::lognormal_distribution<double> m_noise;
};

TEST(Turns, NoiseIsRarelyCalledAChangeAndAGainIsFound)
{
    constexpr int kCount = 100;
    NoisyProgram program(0.05);
    int falseCount = 0;
    int foundCount = 0;
    for (int i = 0; i < kCount; ++i) {
        const Speed speed = program.time(1).speed;
        falseCount += speed == Speed::Faster || speed == Speed::Slower;
        foundCount += program.time(0.9).speed == Speed::Faster;
    }
    // The order within a pair is random, so the counts vary. These limits are many deviations away.
    EXPECT_LE(falseCount, 12);
    EXPECT_GE(foundCount, 90);
}

TEST(Turns, EachPairIsToldAndAClearGainRunsOnToTheLeastPairs)
{
    std::vector<int64_t> toldNs;
    const auto run = [](size_t variant, int pair) {
        return std::optional(RunTime{(variant == Turns::kBaseline ? 2'000'000 : 1'000'000) + pair});
    };
    const auto tell = [&](size_t, const Timing& soFar) { toldNs.push_back(soFar.afterNs.back()); };
    const Timing timing = timeInTurns({.mostPairs = 30, .run = run, .leastPairs = 8, .onPair = tell}).at(0).value();
    EXPECT_EQ(timing.pairs, 8);
    EXPECT_EQ(timing.afterNs, toldNs);
    EXPECT_EQ(timing.beforeNs.back(), 2'000'008);
}

TEST(Turns, AGainShowsThoughHalfOfTheRunsTakeTwiceAsLong)
{
    std::mt19937 random(24);
    std::lognormal_distribution<double> noise(0, 0.03);
    const auto time = [&](double factor) {
        const auto run = [&](size_t variant, int) {
            const double ns = (variant == Turns::kBaseline ? 1e9 : 1e9 * factor) * noise(random);
            return std::optional(RunTime{static_cast<int64_t>(random() % 2 ? ns : 2 * ns)});
        };
        return timeInTurns({.mostPairs = 50, .run = run}).at(0).value();
    };
    constexpr int kCount = 100;
    int falseCount = 0;
    int foundCount = 0;
    for (int i = 0; i < kCount; ++i) {
        const Speed speed = time(1).speed;
        falseCount += speed == Speed::Faster || speed == Speed::Slower;
        const Timing timing = time(0.9);
        const bool isNear = std::abs(ratio(timing.whole.savedNs, timing.whole.beforeNs) - 0.1) < 0.04;
        foundCount += timing.speed == Speed::Faster && isNear && has(timing.remarks(), "fastest fifth");
    }
    EXPECT_LE(falseCount, 12);
    EXPECT_GE(foundCount, 70);
}

TEST(Turns, TheWholeRunOverrulesTheLoop)
{
    NoisyProgram program(1e-4);
    EXPECT_TRUE(program.time(0.5).isOfLoop);
    const Timing moved = program.time(0.5, 1.5);
    EXPECT_EQ(moved.speed, Speed::NoGain);
    EXPECT_TRUE(has(moved.remarks(), "elsewhere"));
    EXPECT_EQ(program.time(0.5, 2).speed, Speed::Slower);
    EXPECT_EQ(program.time(1, 0.5).speed, Speed::Faster);
}

TEST(Turns, AGateFailsOnlyOnAnIntervalBeyondItsLimit)
{
    NoisyProgram program(0.02);
    EXPECT_TRUE(program.time(1.2, 1, 0.1).loop.value().isSlowerBy(0.1));
    EXPECT_FALSE(program.time(1.05, 1, 0.1).loop.value().isSlowerBy(0.1));
}

TEST(Turns, BusyLoopsShowInTheSchedulersCounters)
{
    const Scratch folder;
    std::list<Child> loops;
    for (unsigned i = 0; i < std::thread::hardware_concurrency(); ++i)
        loops.emplace_back(Words{"sh", "-c", "while :; do :; done"}, folder.path());
    const LoadMeter meter;
    EXPECT_TRUE(eventually([&] { return isBusy(meter.otherShare()); }));
    EXPECT_TRUE(has(Timing{.otherShare = 0.6}.remarks(), "other programs took 60%"));
}

} // namespace
} // namespace gapline::test
