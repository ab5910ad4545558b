// The sampler of one thread. The test makes the ticks, and says when the thread may go on.

#include "collector/record/sampling/thread_sampler.h"

#include "tests/support/child.h"

#include <fmt/ranges.h>
#include <gtest/gtest.h>
#include <numeric>
#include <set>
#include <thread>

namespace gapline::test {
namespace {

TEST(ThreadSampler, TwoSleepsInARowHaveTheirOwnStacksThoughNoTickSeesTheThreadAwake)
{
    if (getenv("GAPLINE_EMULATED"))
        GTEST_SKIP() << "samples would be of the emulator";
    Pipe goOn = Pipe::open();
    std::atomic<pid_t> tid = 0;
    std::atomic<int> sleepCount = 0;
    const std::jthread sleeper([&] {
        char byte = 0;
        tid = gettid();
        sleepCount = 1;
        EXPECT_EQ(read(goOn.readEnd.get(), &byte, 1), 1);
        sleepCount = 2;
        EXPECT_EQ(read(goOn.readEnd.get(), &byte, 1), 1);
    });
    const auto awaitSleep = [&](int number) {
        EXPECT_TRUE(eventually([&] { return sleepCount == number && TaskFiles(getpid(), tid).sleepingAt(); }));
    };

    awaitSleep(1);
    SamplingContext context{.periodNs = 1000};
    RemoteMemory memory(getpid());
    Unwinder unwinder(getpid(), context.rules, memory);
    ThreadSampler sampler(getpid(), {tid, tid}, context, unwinder);
    std::vector<HostSample> samples;
    for (const int number : {1, 2}) {
        awaitSleep(number);
        // A sample is kept only if time has passed in its sleep.
        for (int tick = 0; tick < 3; ++tick) {
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
            sampler.tick(nullptr, samples);
        }
        EXPECT_EQ(write(goOn.writeEnd.get(), "x", 1), 1);
    }
    sampler.flush(samples);

    std::set<std::vector<uint64_t>> stacks;
    for (const HostSample& sample : samples) {
        std::vector<uint64_t> offsets(sample.stack.native.size());
        std::ranges::transform(sample.stack.native, offsets.begin(), &SampledStack::Native::offset);
        stacks.insert(offsets);
    }
    EXPECT_EQ(stacks.size(), 2U);
    EXPECT_FALSE(stacks.contains({}));
}

/// The count comes after the list of groups, in a file that is then several pages long.
TEST(TaskFiles, CountTheSleepsOfAThreadInAThousandGroups)
{
    std::vector<int> groups(1000);
    std::iota(groups.begin(), groups.end(), 1'000'000'000);
    const Words setpriv{"setpriv", "--groups", fmt::format("{}", fmt::join(groups, ","))};
    if (Child(setpriv + Words{"true"}, "/").finish().status != 0)
        GTEST_SKIP() << "only root can set groups";
    const Child sleeper(setpriv + Words{"cat"}, "/");
    TaskFiles files(sleeper.pid(), sleeper.pid());
    EXPECT_TRUE(eventually([&] { return files.name() == "cat" && files.read().value().sleeps > 0; }));
}

} // namespace
} // namespace gapline::test
