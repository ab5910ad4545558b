#include "model/clock/clock_fit.h"
#include "model/format/stamp_check.h"
#include "tests/model/random.h"

#include <cmath>
#include <functional>
#include <gtest/gtest.h>

namespace gapline::test {
namespace {

constexpr int64_t kSecond = 1'000'000'000;
constexpr int64_t kEpochNs = 1'800'000'000 * kSecond;

struct Simulated {
    int64_t enqueueStartNs;
    int64_t queuedNs;
    int64_t enqueueEndNs;
    int64_t endNs;
    int64_t waitEndNs;
};

struct FitScore {
    ClockFit::Result fit;
    int64_t brokenBounds = 0;
    int64_t reversals = 0;
    int64_t worstErrorNs = 0;
};

/// Commands in bursts with pauses between them, each with a bracket of about `slackNs` on both sides.
FitScore fitRun(uint64_t seed, int64_t lengthNs, int64_t slackNs, const std::function<double(double seconds)>& driftNs)
{
    Random random(seed);
    const auto raw = [&](int64_t ns) {
        return kEpochNs + ns + std::llround(driftNs(static_cast<double>(ns) / kSecond));
    };
    std::vector<Simulated> commands;
    ClockFit fit;
    for (int64_t ns = 0; ns < lengthNs;) {
        Simulated& c = commands.emplace_back();
        c.enqueueStartNs = ns;
        c.queuedNs = ns + random.between(slackNs, 3 * slackNs);
        c.enqueueEndNs = c.queuedNs + random.between(slackNs, 3 * slackNs);
        c.endNs = c.queuedNs + random.between(1000, lengthNs / 20'000);
        c.waitEndNs = std::max(c.endNs, c.enqueueEndNs) + random.between(slackNs, 10 * slackNs);
        ns = c.waitEndNs + (random.oneIn(2000) ? lengthNs / 200 : random.between(0, 100'000));
        fit.add(ClockFit::NotBefore, raw(c.queuedNs), c.enqueueStartNs);
        fit.add(ClockFit::LikelyNotAfter, raw(c.queuedNs), c.enqueueEndNs);
        fit.add(ClockFit::NotAfter, raw(c.endNs), c.waitEndNs);
    }

    FitScore verdict{fit.solve()};
    const ClockMap& map = verdict.fit.map;
    for (const Simulated& c : commands) {
        const int64_t queuedNs = map.toHostNs(raw(c.queuedNs));
        const int64_t endNs = map.toHostNs(raw(c.endNs));
        verdict.brokenBounds += queuedNs < c.enqueueStartNs || queuedNs > c.enqueueEndNs || endNs > c.waitEndNs;
        verdict.worstErrorNs =
            std::max({verdict.worstErrorNs, std::abs(queuedNs - c.queuedNs), std::abs(endNs - c.endNs)});
    }
    for (size_t i = 1; i < map.segments.size(); ++i)
        verdict.reversals += map.toHostNs(map.segments[i].rawFrom - 5) > map.toHostNs(map.segments[i].rawFrom);
    return verdict;
}

TEST(ClockFit, WithoutDriftDifferencesStayExact)
{
    const FitScore verdict = fitRun(1, 10 * kSecond, 500, [](double) { return 0; });
    ASSERT_EQ(verdict.fit.map.segments.size(), 1U);
    EXPECT_EQ(verdict.fit.map.segments[0].slope, 0);
    EXPECT_LE(verdict.worstErrorNs, 5);
    EXPECT_NEAR(static_cast<double>(verdict.fit.errorNs), 500, 10);
}

TEST(ClockFit, AnHourAtEightPartsPerMillion)
{
    const FitScore verdict = fitRun(2, 3600 * kSecond, 5500, [](double seconds) { return 8000 * seconds; });
    EXPECT_EQ(verdict.brokenBounds, 0);
    EXPECT_LE(verdict.worstErrorNs, 100);
    EXPECT_LE(verdict.fit.errorNs, 5600);
    ASSERT_EQ(verdict.fit.map.segments.size(), 3U);
    EXPECT_NEAR(verdict.fit.map.segments[1].slope, -8e-6, 1e-9);
}

TEST(ClockFit, AnHourOfDriftThatWanders)
{
    for (uint64_t seed = 1; seed <= 5; ++seed) {
        const auto period = static_cast<double>(20 * seed);
        const FitScore verdict = fitRun(seed, 3600 * kSecond, 5500,
                                        [&](double s) { return 8000 * s + 2000 * period * std::sin(s / period); });
        EXPECT_EQ(verdict.brokenBounds, 0) << seed;
        EXPECT_EQ(verdict.reversals, 0) << seed;
        EXPECT_EQ(verdict.fit.contradictionNs, 0) << seed;
        EXPECT_LE(verdict.worstErrorNs, verdict.fit.errorNs) << seed;
        EXPECT_LE(verdict.fit.errorNs, 25'000) << seed;
    }
}

TEST(ClockFit, ATimerThatIsHalfAPercentOff)
{
    const FitScore verdict = fitRun(3, kSecond, 1000, [](double seconds) { return 5e6 * seconds; });
    EXPECT_EQ(verdict.brokenBounds, 0);
    EXPECT_LE(verdict.worstErrorNs, 100);
}

TEST(ClockFit, TheMiddleOfALongBatchIsOnlyAsUncertainAsDriftMakesIt)
{
    ClockFit fit;
    constexpr int64_t kHostNs = 77 * kSecond;
    fit.add(ClockFit::NotBefore, kEpochNs + 5000, kHostNs);
    fit.add(ClockFit::LikelyNotAfter, kEpochNs + 5000, kHostNs + 10'000);
    for (int64_t endNs = kSecond / 10; endNs <= 2 * kSecond; endNs += kSecond / 10)
        fit.add(ClockFit::NotAfter, kEpochNs + endNs, kHostNs + 2 * kSecond + 5000);
    const int64_t errorNs = fit.solve().errorNs;
    EXPECT_GT(errorNs, 16'000); // What 8 ppm would make of it.
    EXPECT_LT(errorNs, 150'000);
}

TEST(ClockFit, SaysWhenStampsContradictTheHost)
{
    ClockFit fit;
    fit.add(ClockFit::NotBefore, 1000, 5000);
    fit.add(ClockFit::NotAfter, 3000, 6000);
    const ClockFit::Result result = fit.solve();
    EXPECT_EQ(result.contradictionNs, 500);
    EXPECT_EQ(result.map.toHostNs(1000), 4500);
}

TEST(StampCheck, KeepsWhatCanBeTrusted)
{
    const auto trusted = [](const Stamps& raw) { return trustedStamps(raw, 1'000'000); };
    constexpr int64_t kAt = kEpochNs;
    EXPECT_EQ(trusted({kAt, kAt, kAt, kAt}), 0b1111U);
    EXPECT_EQ(trusted({0, 0, 0, 0}), 0U);
    EXPECT_EQ(trusted({0, 0, kAt, kAt + 5}), 0b1100U);
    EXPECT_EQ(trusted({kAt, kAt + 9, kAt + 5, kAt + 20}), 0b1101U);
    EXPECT_EQ(trusted({kAt, kAt + 1, kAt + 9, kAt + 5}), 0b0011U);
    EXPECT_EQ(trusted({kAt, kAt + 1, 7, kAt + 5}), 0b1011U);
    EXPECT_EQ(trusted({kAt, kAt + 1, kAt + 2, kAt + kSecond}), 0b0111U);
    EXPECT_EQ(trusted({kAt, kAt + 1, kAt + 2, -1}), 0b0111U);
    EXPECT_EQ(trusted({5, 6, kAt, kAt + 5}), 0b1100U);
}

} // namespace
} // namespace gapline::test
