#include "collector/wire/quick_clock.h"

#include "collector/launch/host_clock.h"

#include <gtest/gtest.h>
#include <utility>

namespace gapline::test {
namespace {

TEST(QuickClock, NeverRunsBackwardsOrAheadAndStaysClose)
{
    if (!hasQuickClock())
        GTEST_SKIP() << "the clock source is " << clockSource();
    wire::QuickClock clock;
    int64_t lastNs = 0;
    for (const int64_t endNs = wire::nowNs() + 100'000'000; lastNs < endNs;) {
        const int64_t beforeNs = wire::nowNs();
        const int64_t ns = clock.nowNs();
        ASSERT_GE(ns, std::exchange(lastNs, ns));
        ASSERT_GT(ns, beforeNs - 1000);
        ASSERT_LE(ns, wire::nowNs());
    }
}

} // namespace
} // namespace gapline::test
