#include "model/base/gain.h"

#include <gtest/gtest.h>
#include <random>

namespace gapline::test {
namespace {

/// Run times on a busy machine: load that drifts, and now and then a run that takes twice as long or more.
class NoisyMachine {
public:
    NoisyMachine(double spread, double spikeShare) : m_spread(spread), m_spikeShare(spikeShare) {}

    /// Times pairs as a trial does, until the interval is tight or there are this many.
    Gain measure(double beforeNs, double afterNs, size_t mostPairs)
    {
        std::vector<int64_t> before;
        std::vector<int64_t> after;
        Gain gain;
        do {
            const bool isFixFirst = uniform() < 0.5;
            (isFixFirst ? after : before).push_back(time(isFixFirst ? afterNs : beforeNs));
            (isFixFirst ? before : after).push_back(time(isFixFirst ? beforeNs : afterNs));
            gain = estimateGain(before, after);
        } while (before.size() < mostPairs && !isTight(gain, before.size()));
        return gain;
    }

private:
    double uniform() { return (static_cast<double>(m_random()) + 0.5) / 0x1p32; }

    int64_t time(double ns)
    {
        m_load = 0.9 * m_load + m_spread * (uniform() - 0.5);
        const double spike = uniform() < m_spikeShare ? 1 - std::log(uniform()) : 1;
        return std::llround(ns * spike * std::exp(m_load + m_spread * (uniform() + uniform() + uniform() - 1.5)));
    }

    std::mt19937 m_random{18};
    double m_spread;
    double m_spikeShare;
    double m_load = 0;
};

TEST(Gain, AFixThatChangesNothingIsRarelyCalledFaster)
{
    constexpr int kTrials = 1000;
    for (const auto& [spread, spikeShare] : {std::pair(0.02, 0.0), {0.05, 0.1}, {0.5, 0.2}}) {
        for (const size_t pairs : {3, 20}) {
            NoisyMachine machine(spread, spikeShare);
            int fasterCount = 0;
            for (int i = 0; i < kTrials; ++i) {
                const Gain gain = machine.measure(1e8, 1e8, pairs);
                fasterCount += gain.isFaster();
            }
            EXPECT_LE(fasterCount, kTrials / 100) << spread << ", " << pairs << " pairs";
        }
    }
}

TEST(Gain, ARealGainIsFoundAndItsIntervalHoldsIt)
{
    NoisyMachine machine(0.05, 0);
    int foundCount = 0;
    int heldCount = 0;
    for (int i = 0; i < 200; ++i) {
        const Gain gain = machine.measure(1e8, 8e7, 20);
        foundCount += gain.isFaster();
        heldCount += *gain.lowNs <= 20'000'000 && *gain.highNs >= 20'000'000;
    }
    EXPECT_EQ(foundCount, 200);
    EXPECT_GE(heldCount, 194);
}

TEST(Gain, TheIntervalIsStudentsForASmallSpread)
{
    // A standard deviation of 1,000 in three runs each. The table has 4.604 for four degrees of freedom.
    const std::vector<int64_t> times{99'999'000, 100'000'000, 100'001'000};
    const Gain gain = estimateGain(times, times);
    EXPECT_EQ(gain.savedNs, 0);
    EXPECT_NEAR(static_cast<double>(*gain.highNs), 4604 * std::sqrt(2.0 / 3), 2);
}

TEST(Gain, NoIntervalSavesMoreThanAllOfTheTime)
{
    const Gain gain =
        estimateGain(std::vector<int64_t>{170'000, 184'000, 199'000}, std::vector<int64_t>{9000, 10'000, 11'000});
    EXPECT_TRUE(gain.isFaster());
    EXPECT_GT(*gain.highNs, gain.savedNs);
    EXPECT_LE(*gain.highNs, gain.beforeNs);
}

TEST(Gain, NoGainNeedsAnIntervalThatRulesOneOut)
{
    const auto speedWithin = [](int64_t lowNs, int64_t highNs) {
        return speedOf({1000, (lowNs + highNs) / 2, lowNs, highNs});
    };
    EXPECT_EQ(speedWithin(-367, 659), Speed::Inconclusive);
    EXPECT_EQ(speedWithin(-20, 20), Speed::NoGain);
    EXPECT_EQ(speedWithin(5, 25), Speed::NoGain);
    EXPECT_EQ(speedWithin(-8, -2), Speed::NoGain);
    EXPECT_EQ(speedWithin(5, 95), Speed::Faster);
    EXPECT_EQ(speedWithin(-95, -5), Speed::Slower);
    EXPECT_EQ(speedOf({1000, 900}), Speed::Inconclusive) << "one pair";
}

TEST(Gain, OnePairProvesNothingUnlessItsNoiseIsKnown)
{
    const Gain once = estimateGain(std::vector<int64_t>{1000}, std::vector<int64_t>{10});
    EXPECT_EQ(once.savedNs, 990);
    EXPECT_FALSE(once.isFaster());
    EXPECT_TRUE(gainWithNoise(1000, 899, 100).isFaster());
    EXPECT_FALSE(gainWithNoise(1000, 900, 100).isFaster());
    EXPECT_TRUE(gainWithNoise(1000, 1101, 100).isSlower());
}

} // namespace
} // namespace gapline::test
