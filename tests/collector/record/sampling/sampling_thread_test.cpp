// The sampler's own thread, sampling this process.

#include "collector/record/sampling/sampling_thread.h"

#include "tests/support/child.h"

#include <gtest/gtest.h>

namespace gapline::test {
namespace {

TEST(SamplingThread, PausesWhileItsSamplesAreNotTakenAndThenGoesOn)
{
    constexpr uint32_t kKey = 1;
    const auto board = std::make_shared<wire::Board>();
    board->threads[0].tid = gettid();
    SamplingThread sampler(2000, 0, 1);
    sampler.add(kKey, getpid(), board);
    for (int round = 0; round < 2; ++round) {
        SampleNews news;
        EXPECT_TRUE(eventually([&] {
            std::this_thread::sleep_for(std::chrono::milliseconds(100));
            news = sampler.takeNews(kKey);
            return news.warnings.contains("samples-skipped") && !news.samples.empty();
        }));
        // Those of one tick, and those that were still growing.
        EXPECT_LT(news.samples.size(), 25U);
    }
    sampler.remove(kKey);
    EXPECT_TRUE(eventually([&] { return sampler.takeLastNews(kKey).has_value(); }));
}

} // namespace
} // namespace gapline::test
