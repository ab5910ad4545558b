// Segments, their kinds and their looks, held against brute force on seeded random programs.

#include "model/query/segment_story.h"
#include "model/query/tables.h"
#include "model/timeline/focus.h"
#include "model/timeline/item_text.h"
#include "tests/model/random_program.h"
#include "tests/model/simulation.h"

#include <cmath>
#include <gtest/gtest.h>
#include <set>

namespace gapline::test {
namespace {

std::vector<Segment> allSegmentsOf(const Profile& profile, const Item& gap)
{
    std::vector<Segment> all;
    forEachGapSegment(profile, gap, {}, [&](const Segment& segment) { all.push_back(segment); });
    return all;
}

/// Waits after each launch. The second kernel is launched from another line, after host code.
std::unique_ptr<Profile> drainedLoop()
{
    Simulation run;
    for (int i = 0; i < 300; ++i) {
        run.at(1).kernel("first", {});
        run.at(2).finish();
        run.host(i == 7 ? 900 * kUs : 3 * kUs);
        run.at(3).kernel("second", {});
        run.at(4).finish();
    }
    return run.profile();
}

Segment segmentIn(const Profile& profile, Index gap, Look look)
{
    const std::vector<Segment> all = allSegmentsOf(profile, {Item::Gap, gap, 0});
    return all.at(static_cast<size_t>(std::ranges::find(all, look, &Segment::look) - all.begin()));
}

TEST(Segments, CoverEachGapAtAnyResolutionAndNoLongOneIsLost)
{
    for (uint64_t seed = 0; seed < 8; ++seed) {
        const auto profile = randomProgram(seed);
        for (Index i = 0; i < profile->devices[0].gaps.size(); ++i) {
            const Item gap{Item::Gap, i, 0};
            const std::vector<Segment> all = allSegmentsOf(*profile, gap);
            ASSERT_EQ(gapSegmentsOf(*profile, gap, {}), all);
            for (const int64_t leastNs : {2 * kUs, 15 * kUs, 60 * kUs}) {
                const std::vector<Segment> drawn = gapSegmentsOf(*profile, gap, {{}, leastNs});
                int64_t ns = profile->gap(gap).startNs;
                for (const Segment& segment : drawn) {
                    ASSERT_EQ(segment.range.startNs, std::exchange(ns, segment.range.endNs));
                    ASSERT_TRUE(segment.look == Look::ShortSteps || std::ranges::count(all, segment) == 1);
                }
                ASSERT_EQ(ns, profile->gap(gap).endNs);
                for (const Segment& segment : all)
                    ASSERT_TRUE(segment.range.lengthNs() < leastNs || std::ranges::count(drawn, segment) == 1);
            }
        }
    }
}

TEST(Segments, ALongStretchOfCodeShowsAmongManyCallsAndKeepsItsLengthAtTheEdgeOfTheView)
{
    Simulation run;
    run.kernel("k", {});
    run.finish();
    int64_t codeNs = 0;
    for (int i = 0; i < 20'000; ++i) {
        run.call("clSetKernelArg");
        codeNs = i == 9000 ? run.nowNs() : codeNs;
        run.host(i == 9000 ? 5 * kMs : kUs);
    }
    run.kernel("k", {});
    run.finish();
    const auto profile = run.profile();
    const Item gap{Item::Gap, 1, 0};
    const std::vector<Segment> drawn = gapSegmentsOf(*profile, gap, {{}, 100 * kUs});
    ASSERT_LE(drawn.size(), 6U);
    EXPECT_EQ(drawn[0].look, Look::ShortSteps);
    EXPECT_EQ(drawn[1].range, (TimeRange{codeNs, codeNs + 5 * kMs}));
    EXPECT_EQ(gapSegmentsOf(*profile, gap, {{codeNs + kMs, codeNs + 2 * kMs}, kUs}), std::vector{drawn[1]});
}

TEST(Segments, TheGapsTableAddsUpToTheIdleTimeOfEachCause)
{
    for (uint64_t seed = 0; seed < 8; ++seed) {
        const auto profile = randomProgram(seed);
        const Table table = gapTable(*profile, {}, {});
        std::map<std::string, int64_t> totalsNs;
        int64_t lastNs = INT64_MAX;
        for (size_t row = 0; row < table.rowCount; ++row) {
            const int64_t ns = std::get<int64_t>(table.cell(row, 4));
            ASSERT_LE(ns, std::exchange(lastNs, ns));
            totalsNs[table.text(row, 0)] += ns;
            ASSERT_EQ(table.eventsOf(row)(*profile, {}).count, std::get<int64_t>(table.cell(row, 3)));
        }
        for (const Cause cause : kCauses)
            EXPECT_EQ(totalsNs[labelOf(cause)],
                      profile->devices[0].idleByCause[cause] + profile->devices[1].idleByCause[cause]);
    }
}

TEST(Segments, OneIsComparedWithThoseOfItsOwnLine)
{
    const auto profile = drainedLoop();
    const Segment outlier = segmentIn(*profile, 15, Look::HostCode);
    EXPECT_EQ(outlier.range.lengthNs(), 900 * kUs);
    EXPECT_EQ(describeSite(*profile, outlier), "app.c:2 to app.c:3");
    const Likeness likeness = likenessOf(*profile, outlier, {}).value();
    EXPECT_EQ(likeness.count, 300);
    EXPECT_EQ(likeness.usualNs, 3 * kUs);
    EXPECT_EQ(likeness.totalNs, (299 * 3 + 900) * kUs);
    for (const int direction : {-1, 1}) {
        const EventSet alike = segmentsLike(outlier, direction)(*profile, {});
        EXPECT_EQ(alike.segments[alike.first],
                  segmentIn(*profile, static_cast<Index>(15 + 2 * direction), Look::HostCode));
    }
}

TEST(Segments, BelongOnlyToTheFindingWhoseFixActsOnThem)
{
    const auto profile = drainedLoop();
    const auto ruleOf = [&](Look look) {
        const auto found = gapline::findingOf(*profile, profile->findings, segmentIn(*profile, 21, look));
        return found ? profile->findings[*found].rule : "";
    };
    EXPECT_EQ(ruleOf(Look::SyncReturn), "sync-after-each");
    EXPECT_EQ(ruleOf(Look::SubmitToStart), "sync-after-each");
    EXPECT_NE(ruleOf(Look::HostCode), "sync-after-each");
}

TEST(Segments, AStretchThatTheTracerCutsCountsOnce)
{
    Simulation run;
    run.at(1).kernel("k", {});
    run.at(2).finish();
    run.trace.tracerSpans.push_back({run.nowNs() + kUs, run.nowNs() + 2 * kUs, 0, run.nameOf("timestamps")});
    run.host(40 * kMs);
    run.at(3).kernel("k", {});
    run.at(4).finish();
    const auto profile = run.profile();
    const Segment sliver = segmentIn(*profile, 1, Look::HostCode);
    ASSERT_EQ(sliver.range.lengthNs(), kUs);
    EXPECT_EQ(likenessOf(*profile, sliver, {})->count, 1);
    EXPECT_EQ(likenessOf(*profile, sliver, {})->usualNs, 40 * kMs - kUs);
    EXPECT_EQ(gapTable(*profile, {}, {}).eventsOf(0)(*profile, {}).segments.at(0).range.lengthNs(), 40 * kMs - 2 * kUs);
}

TEST(Segments, AWaitForAUserEventLeadsToItsFinding)
{
    Simulation run;
    for (int i = 0; i < 10; ++i) {
        const Index gate = run.at(1).userEvent(20 * kMs);
        const int64_t startNs = run.nowNs();
        run.at(2).kernel("k", {.events = {gate}});
        run.host(startNs + 20 * kMs - run.nowNs());
        run.at(3).complete(gate);
        run.at(4).finish();
    }
    const auto profile = run.profile();
    const auto found = gapline::findingOf(*profile, profile->findings, segmentIn(*profile, 5, Look::Dependency));
    EXPECT_EQ(profile->findings.at(found.value()).rule, "user-event-stall");
}

TEST(Segments, TheFirstViewHasAFewUsualRounds)
{
    const auto profile = drainedLoop();
    EXPECT_EQ(firstViewOf(*profile).lengthNs(), 2 * profile->longestLoop()->spread.medianNs);
}

TEST(Looks, NoTwoShareANameOrAColour)
{
    constexpr double kLeastDistance = 24;
    std::set<std::string> names;
    std::vector<std::pair<std::string, uint32_t>> colours;
    for (size_t i = 0; i < kLookCount; ++i) {
        const auto look = static_cast<Look>(i);
        EXPECT_TRUE(names.insert(labelOf(look)).second) << labelOf(look);
        colours.emplace_back(labelOf(look), rgbOf(look));
    }
    for (size_t slot = 0; slot < KernelSlots::kHues; ++slot)
        colours.emplace_back("kernel " + std::to_string(slot), rgbOfKernel(slot));
    for (const auto& [name, rgb] : colours) {
        for (const auto& [otherName, otherRgb] : colours) {
            const auto apart = [a = rgb, b = otherRgb](int shift) {
                return static_cast<double>(a >> shift & 0xFF) - static_cast<double>(b >> shift & 0xFF);
            };
            const double distance = std::hypot(apart(0), apart(8), apart(16));
            EXPECT_TRUE(name == otherName || distance >= kLeastDistance) << name << " and " << otherName;
        }
    }
}

} // namespace
} // namespace gapline::test
