// How much `--device-timing auto` times, on a simulated clock.

#include "collector/inject/tracer/timing_policy.h"

#include <algorithm>
#include <gtest/gtest.h>
#include <memory>
#include <numeric>

namespace gapline::inject::tracer {
namespace {

constexpr int64_t kTimingCostNs = 10'000;
constexpr int kRoundLength = 10;

struct SimulatedLoop {
    std::vector<int> timedInRound;
    int64_t elapsedNs = 0;

    int64_t timedCount() const { return std::accumulate(timedInRound.begin(), timedInRound.end(), 0); }
};

/// Rounds of launches and a wait, which the machine makes return `lateNs` after the last launch has ended.
SimulatedLoop simulateLoop(int rounds, int64_t runNs, int64_t lateNs = 0)
{
    constexpr int64_t kOriginNs = 1'000'000'000;
    constexpr int64_t kEnqueueNs = 1000;
    const auto policy = std::make_unique<TimingPolicy>();
    QueueForecast queue;
    queue.timingCostNs.set(kTimingCostNs);
    SimulatedLoop loop;
    int64_t nowNs = kOriginNs;
    for (int round = 0; round < rounds; ++round) {
        std::vector<std::pair<TimingChoice, TimingPolicy::Stamps>> timed;
        int64_t freeNs = nowNs;
        for (int i = 0; i < kRoundLength; ++i, nowNs += kEnqueueNs) {
            const TimingChoice choice = policy->choose(queue, {1, 1, kTimingCostNs}, nowNs);
            if (choice.isTimed)
                timed.push_back({choice, {nowNs, freeNs, freeNs + runNs}});
            freeNs += runNs;
        }
        for (const auto& [choice, stamps] : timed)
            policy->noteRun(queue, choice, stamps);
        policy->noteWait(queue, nowNs, freeNs + lateNs, true);
        nowNs = freeNs + lateNs;
        loop.timedInRound.push_back(static_cast<int>(timed.size()));
    }
    loop.elapsedNs = nowNs - kOriginNs;
    return loop;
}

TEST(TimingPolicy, ShortCommandsGetTwoPercentOfTheTimeInBurstsFromWaitToWait)
{
    const SimulatedLoop loop = simulateLoop(20'000, 20'000);
    const double share = static_cast<double>(loop.timedCount() * kTimingCostNs) / static_cast<double>(loop.elapsedNs);
    EXPECT_GT(share, 0.018);
    EXPECT_LT(share, 0.025);
    const int64_t wholeRounds = std::ranges::count(loop.timedInRound, kRoundLength);
    EXPECT_GT(wholeRounds * kRoundLength, loop.timedCount() * 8 / 10);
    // The bursts go on to the end.
    EXPECT_GT(std::count(loop.timedInRound.end() - 200, loop.timedInRound.end(), kRoundLength), 0);
}

TEST(TimingPolicy, WaitsThatReturnLateBuyMoreTiming)
{
    const SimulatedLoop late = simulateLoop(2000, 20'000, 1'000'000);
    EXPECT_GT(late.timedCount() * kTimingCostNs, late.elapsedNs / 25);
}

TEST(TimingPolicy, LongCommandsAreAllTimed)
{
    EXPECT_EQ(simulateLoop(100, 1'000'000).timedCount(), 100 * kRoundLength);
}

} // namespace
} // namespace gapline::inject::tracer
