// The lane index and the device's busy time, held against brute force on seeded random traces.

#include "model/profile/verdict_text.h"
#include "model/timeline/focus.h"
#include "model/timeline/lane_builder.h"
#include "model/timeline/sampled_times.h"
#include "tests/model/random.h"
#include "tests/model/simulation.h"

#include <algorithm>
#include <gtest/gtest.h>
#include <set>

namespace gapline::test {
namespace {

SliceRow randomRow(Random& random)
{
    SliceRow row;
    int64_t ns = 1'800'000'000'000'000'000;
    for (Index i = 0; i < 3000; ++i) {
        const int64_t startNs = ns + random.between(0, random.oneIn(50) ? 20'000 : 30);
        ns = startNs + random.between(0, random.oneIn(50) ? 20'000 : 30);
        row.append(startNs, ns, i);
    }
    return row;
}

/// Two devices with two queues each, one of them out of order. All times are below 4000.
Trace randomTrace(uint64_t seed)
{
    Random random(seed);
    Trace trace{.endNs = 4000, .functions = {{}}, .processes = {{"p"}}, .threads = {{0}}, .devices = {{}, {}}};
    for (Index q = 0; q < 4; ++q) {
        trace.queues.push_back({0, q / 2, q + 1, q % 2 == 1});
        int64_t queuedNs = 0;
        int64_t endNs = 0;
        for (int i = 0; i < 40; ++i) {
            queuedNs += random.between(0, random.oneIn(8) ? 150 : 5);
            const int64_t startNs = std::max(queuedNs, q % 2 == 1 ? 0 : endNs) + random.between(0, 20);
            endNs = startNs + random.between(0, 20);
            const auto index = static_cast<Index>(trace.commands.size());
            trace.calls.push_back({.startNs = queuedNs, .endNs = queuedNs + 2, .hasCommand = true, .subject = index});
            trace.commands.push_back(
                {.ns = {queuedNs, queuedNs, startNs, endNs},
                 .call = index,
                 .queue = q,
                 .type = std::array{CommandType::NDRANGE_KERNEL, CommandType::READ_BUFFER,
                                    CommandType::MARKER}[static_cast<size_t>(random.between(0, 2))]});
        }
    }
    return trace;
}

TEST(MixIndex, AnyRunHasTheSumsOfItsSlices)
{
    Random random(5);
    const SliceRow row = randomRow(random);
    const MixIndex::Add add = [&](size_t first, size_t end, MixIndex::Mix& mix) {
        for (size_t i = first; i < end; ++i)
            mix[i * i % 11] += row.endNs(i) - row.startNs(i);
    };
    const MixIndex index(row.size(), 11, add);
    for (int i = 0; i < 500; ++i) {
        const int64_t first = random.between(0, std::ssize(row));
        const int64_t end = std::min<int64_t>(std::ssize(row), first + random.between(0, i % 2 == 0 ? 50 : 3000));
        MixIndex::Mix wanted{};
        add(static_cast<size_t>(first), static_cast<size_t>(end), wanted);
        ASSERT_EQ(index.mixOf(static_cast<size_t>(first), static_cast<size_t>(end)), wanted);
    }
}

TEST(KernelSlots, EachKernelHasItsOwnWhateverItsTimeAndKeepsItInAComparison)
{
    const auto run = [](int count, int direction) {
        Simulation program;
        for (int i = 0; i < count; ++i)
            program.kernel(fmt::format("k{}", direction > 0 ? i : count - 1 - i), {.runNs = 50 * kUs + i * kUs});
        return program.profile();
    };
    const KernelSlots slots(*run(KernelSlots::kCount, 1));
    const KernelSlots reordered(*run(KernelSlots::kCount, -1));
    const KernelSlots fewer(*run(7, 1), &slots);
    std::set<size_t> seen;
    for (size_t i = 0; i < KernelSlots::kCount; ++i) {
        const std::string name = fmt::format("k{}", i);
        EXPECT_TRUE(seen.insert(slots.slotOf(name).value()).second);
        EXPECT_EQ(reordered.slotOf(name), slots.slotOf(name));
        EXPECT_EQ(fewer.slotOf(name), slots.slotOf(name));
    }
}

TEST(Focus, IsTheLoopUnlessTheTimeIsLostElsewhere)
{
    for (const bool hasLongRead : {false, true}) {
        Simulation program;
        program.call("clGetPlatformIDs");
        program.host(200 * kMs);
        for (int i = 0; i < 100; ++i)
            program.at(1).kernel("step", {.runNs = 100 * kUs});
        program.at(2).transfer("READ_BUFFER", {.runNs = hasLongRead ? 300 * kMs : kUs, .blocking = true});
        const std::unique_ptr<Profile> profile = program.profile();
        EXPECT_EQ(focusOf(*profile), hasLongRead ? profile->work : mainLoopOf(*profile)->range);
    }
}

TEST(SliceRow, RunsCoverEachVisibleSliceOnceAndCountItsTime)
{
    for (uint64_t seed = 0; seed < 200; ++seed) {
        Random random(seed);
        const SliceRow row = randomRow(random);
        const int64_t fromNs = random.between(row.startNs(0) - 1000, row.lastEndNs());
        const VisibleRange range{fromNs, fromNs + random.between(1, 800'000), static_cast<int>(random.between(0, 18))};
        const std::vector<SliceRow::Run> runs = row.runsIn(range);
        EXPECT_LE(std::ssize(runs), 2 * ((range.toNs - range.fromNs) / range.bucketNs() + 3)) << seed;

        std::vector<int> drawn(row.size());
        int64_t previousEndNs = kNoTime;
        for (const SliceRow::Run& run : runs) {
            int64_t busyNs = 0;
            int64_t longestNs = 0;
            for (size_t i = run.first; i < run.first + run.count; ++i) {
                ++drawn[i];
                busyNs += row.endNs(i) - row.startNs(i);
                longestNs = std::max(longestNs, row.endNs(i) - row.startNs(i));
            }
            ASSERT_EQ(run.busyNs, busyNs) << seed;
            ASSERT_TRUE(run.count == 1 || longestNs < range.bucketNs()) << seed;
            ASSERT_GE(run.startNs, std::exchange(previousEndNs, run.endNs)) << seed;
        }
        for (size_t i = 0; i < row.size(); ++i)
            ASSERT_TRUE(drawn[i] == 1 ||
                        (drawn[i] == 0 && (row.endNs(i) < range.fromNs || row.startNs(i) > range.toNs)))
                << seed;
    }
}

TEST(SliceRow, PickFindsTheLongestInAPixel)
{
    for (uint64_t seed = 0; seed < 200; ++seed) {
        Random random(seed);
        const SliceRow row = randomRow(random);
        const int64_t ns = row.startNs(static_cast<size_t>(random.between(0, std::ssize(row) - 1)));
        const int64_t halfNs = random.between(1, 400'000);
        int64_t longestNs = 0;
        for (size_t i = 0; i < row.size(); ++i) {
            if (row.endNs(i) > ns - halfNs && row.startNs(i) <= ns + halfNs)
                longestNs = std::max(longestNs, row.endNs(i) - row.startNs(i));
        }
        const size_t picked = row.pick(ns, static_cast<double>(2 * halfNs)).value_or(row.size());
        ASSERT_LT(picked, row.size()) << seed;
        ASSERT_EQ(row.endNs(picked) - row.startNs(picked), longestNs) << seed;
    }
}

TEST(SliceRow, PanningDoesNotRegroup)
{
    Random random(1);
    const SliceRow row = randomRow(random);
    const std::vector<SliceRow::Run> all = row.runsIn({row.startNs(0), row.lastEndNs(), 10});
    for (int i = 0; i < 100; ++i) {
        const int64_t fromNs = random.between(row.startNs(0), row.lastEndNs());
        for (const SliceRow::Run& run : row.runsIn({fromNs, fromNs + 30'000, 10}))
            ASSERT_TRUE(std::any_of(all.begin(), all.end(),
                                    [&](const auto& r) { return r.first == run.first && r.count == run.count; }));
    }
}

TEST(SliceRow, PickPrefersWhatIsUnderThePointer)
{
    SliceRow row;
    EXPECT_EQ(row.pick(0, 1), std::nullopt);
    row.append(0, 100, 0);
    row.append(100, 101, 1);
    row.append(200, 200, 2);
    EXPECT_EQ(row.pick(99, 0.1), 0U);
    EXPECT_EQ(row.pick(100, 0.1), 1U);
    EXPECT_EQ(row.pick(100, 10), 0U);
    EXPECT_EQ(row.pick(198, 1), 2U);
    EXPECT_EQ(row.pick(150, 1), std::nullopt);
}

TEST(LevelSeries, PeaksMatchBruteForce)
{
    Random random(7);
    std::vector<LevelSeries::Change> changes;
    std::vector<uint32_t> depth(6000);
    for (int i = 0; i < 3000; ++i) {
        const int64_t beginNs = random.between(100, 5000);
        const int64_t endNs = beginNs + random.between(0, 300);
        changes.insert(changes.end(), {{beginNs, 1}, {endNs, -1}});
        std::for_each(depth.begin() + beginNs, depth.begin() + endNs, [](uint32_t& d) { ++d; });
    }
    const LevelSeries series(changes);
    for (int i = 0; i < 500; ++i) {
        const int64_t fromNs = random.between(0, 5999);
        const int64_t toNs = random.between(fromNs, 5999);
        ASSERT_EQ(series.peakIn(fromNs, toNs), *std::max_element(depth.begin() + fromNs, depth.begin() + toNs + 1));
    }
}

TEST(DeviceActivity, MatchesANanosecondByNanosecondCount)
{
    for (uint64_t seed = 0; seed < 50; ++seed) {
        const Trace trace = randomTrace(seed);
        const std::vector<DeviceActivity> activities = measureDevices(trace, Dependencies(trace));
        for (Index device = 0; device < 2; ++device) {
            std::vector<int> running(4000);
            int64_t firstNs = 4000;
            int64_t lastNs = 0;
            for (const Command& c : trace.commands) {
                if (c.queue / 2 != device || c.kind() == CommandKind::Marker)
                    continue;
                firstNs = std::min(firstNs, c.ns[Queued]);
                lastNs = std::max(lastNs, c.ns[End]);
                for (int64_t ns = c.ns[Start]; ns < c.ns[End]; ++ns)
                    running[static_cast<size_t>(ns)] |= c.kind() == CommandKind::Kernel ? 1 : 2;
            }
            const auto count = [&](int mask) {
                return std::count_if(running.begin(), running.end(), [&](int r) { return r & mask; });
            };
            const DeviceActivity& activity = activities[device];
            EXPECT_EQ(activity.busyNs, count(3)) << seed;
            EXPECT_EQ(activity.kernelNs, count(1)) << seed;
            EXPECT_EQ(activity.transferNs, count(2)) << seed;
            EXPECT_EQ(activity.idleNs, lastNs - firstNs - count(3)) << seed;
        }
    }
}

TEST(DeviceActivity, WhereAnUntimedCommandMayHaveRunIsNotCalledIdle)
{
    Trace trace{.endNs = 100,
                .functions = {{}},
                .processes = {{}},
                .threads = {{0}},
                .devices = {{}},
                .queues = {{0, 0}},
                .calls = {{22, 23}}};
    trace.commands = {{.ns = {0, 0, 5, 20}, .queue = 0},
                      {.call = 0, .queue = 0, .state = CommandState::Untimed},
                      {.ns = {30, 30, 50, 60}, .queue = 0},
                      {.ns = {70, 70, 80, 90}, .queue = 0}};
    const DeviceActivity activity = measureDevices(trace, Dependencies(trace))[0];
    EXPECT_EQ(activity.idleNs, 25);
    EXPECT_EQ(activity.untimedNs, 30);
    EXPECT_EQ(describeBusyShare(Profile(trace), 0), "at least 39% busy");
}

TEST(Timeline, EverySliceIsFoundAgainFromItsItem)
{
    for (uint64_t seed = 0; seed < 20; ++seed) {
        const Timeline timeline(randomTrace(seed));
        size_t runningCount = 0;
        for (size_t l = 0; l < timeline.lanes().size(); ++l) {
            const Lane& lane = timeline.lanes()[l];
            for (size_t r = 0; r < lane.rows.size(); ++r) {
                runningCount += lane.kind == LaneKind::Running ? lane.rows[r].size() : 0;
                for (size_t i = 0; i < lane.rows[r].size(); ++i) {
                    ASSERT_TRUE(i == 0 || lane.rows[r].startNs(i) >= lane.rows[r].endNs(i - 1));
                    const std::vector<Place> places = timeline.placesOf(Timeline::itemAt(lane, r, i));
                    ASSERT_TRUE(std::any_of(places.begin(), places.end(), [&](const Place& p) {
                        return p.lane == l && p.row == r;
                    })) << seed;
                }
            }
        }
        EXPECT_EQ(runningCount, timeline.trace().commands.size());
    }
}

TEST(Timeline, WaitsWithoutARowAreInTheDepthGraph)
{
    Trace trace{.endNs = 2000, .names = {""}, .processes = {{}}, .devices = {{}}, .queues = {{0, 0}}};
    for (int64_t i = 0; i < 100; ++i)
        trace.commands.push_back({.ns = {i, i, 1000 + 10 * i, 1005 + 10 * i}, .queue = 0});
    const Timeline timeline(std::move(trace));
    const Lane& lane = timeline.lanes()[timeline.placesOf({Item::Command, 50}).at(0).lane];
    EXPECT_EQ(lane.kind, LaneKind::Depth);
    EXPECT_EQ(lane.levels.peak(), 100);
}

TEST(SampledTimes, HaveOnlyTheDigitsThatTheSamplesTell)
{
    const SampledTimes times(1'000'000);
    EXPECT_EQ(times.format(412'345), "~400 µs");
    EXPECT_EQ(times.format(20'345'678), "~20 ms");
    EXPECT_EQ(times.format(234'567'890), "~230 ms");
    EXPECT_EQ(times.format(998'000'000), "~1.00 s");
    EXPECT_EQ(times.format(12'345'678'900), "~12.3 s");
    EXPECT_EQ(times.formatShare(1'234'567, 20'000'000), "6%");
    EXPECT_EQ(times.formatShare(1'000'000, 1'000'000'000), "<1%");
    EXPECT_EQ(times.formatShare(1'234'567'000, 20'000'000'000), "6.2%");
}

} // namespace
} // namespace gapline::test
