// The division of a thread's time into awake and asleep, against a scheduler whose every step is known.

#include "collector/record/sampling/time_ledger.h"

#include <gtest/gtest.h>
#include <random>
#include <utility>

namespace gapline::test {
namespace {

TEST(TimeLedger, TotalsAreRightThoughCountersLagAndReadingsComeLate)
{
    constexpr int64_t kStepNs = 10'000;
    constexpr int64_t kPeriodNs = 2'000'000;
    constexpr int64_t kTickNs = 4'000'000;
    enum State : uint8_t { Running, Asleep, Runnable };
    for (uint32_t seed = 1; seed <= 30; ++seed) {
        std::minstd_rand random(seed);
        const int64_t longestSteps = int64_t{4} << seed % 10;
        SchedulerReading counters{.turns = 1};
        TimeLedger ledger(counters, kPeriodNs);
        State state = Running;
        int64_t uncountedNs = 0;
        int64_t asleepNs = 0;
        int64_t foundNs = 0;
        int64_t changeNs = 0;
        int64_t readingNs = 0;
        for (int64_t ns = kStepNs; ns < 1'000'000'000; ns += kStepNs) {
            (state == Asleep ? asleepNs : uncountedNs) += kStepNs;
            if (ns >= changeNs || (state == Running && ns % kTickNs == 0))
                (state == Running ? counters.runNs : counters.waitNs) += std::exchange(uncountedNs, 0);
            if (ns >= changeNs) {
                state = state == Runnable ? Running : state == Running && random() % 2 ? Asleep : Runnable;
                counters.turns += state == Running;
                counters.sleeps += state == Asleep;
                changeNs = ns + kStepNs * (1 + static_cast<int64_t>(random()) % longestSteps);
            }
            if (ns >= readingNs) {
                counters.timeNs = ns;
                counters.isAwake = state != Asleep;
                const TimeLedger::Step step = ledger.advance(counters);
                ASSERT_TRUE(step.awakeNs >= 0 && step.sleepingNs >= 0) << seed;
                foundNs += step.sleepingNs;
                readingNs = ns + (random() % 10 == 0 ? 4 : 1) * kPeriodNs;
            }
        }
        EXPECT_NEAR(foundNs, asleepNs, 0.03 * 1e9) << seed;
    }
}

} // namespace
} // namespace gapline::test
