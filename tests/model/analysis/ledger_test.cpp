// The ledger's sums, and that every view of it agrees with it, on seeded random programs and on real ones.

#include "model/analysis/edge_times.h"
#include "model/analysis/policy.h"
#include "model/base/text.h"
#include "model/report/report.h"
#include "tests/model/findings/rules_test.h"
#include "tests/model/profile/pinned_answers.h"
#include "tests/model/random.h"
#include "tests/model/random_program.h"

namespace gapline::test {
namespace {

/// A loop of random steps at random lines, with what tracing costs. Some have a pause, or a command that never ends.
std::unique_ptr<Profile> randomLoop(uint64_t seed)
{
    Random random(seed);
    Simulation run;
    run.trace.clockReadNs = random.between(0, 40);
    if (random.oneIn(2))
        run.trace.devices[0].profilingCosts[0] = ProfilingCost{500, 6 * kUs, kUs, random.between(-2 * kUs, kUs)};
    run.call("clCreateContext", random.between(1, 50) * kMs);
    const Index side = run.addQueue();
    const Index stuck = random.oneIn(3) ? run.at(99).kernel("stuck", {.queue = side}) : kNoIndex;
    const int64_t stepCount = random.between(1, 9);
    const int64_t pausedRound = random.oneIn(5) ? 20 : -1;
    for (int round = 0; round < 40; ++round) {
        Random steps(seed);
        for (int line = 1; line <= stepCount; ++line) {
            run.at(line).kernel("k" + std::to_string(steps.between(0, 5)), {.runNs = steps.between(2, 300) * kUs});
            if (steps.oneIn(3))
                run.finish();
            if (steps.oneIn(4))
                run.transfer("READ_BUFFER", {.runNs = steps.between(1, 200) * kUs, .bytes = 4096, .blocking = true});
            if (steps.oneIn(4))
                run.call("clGetDeviceInfo", steps.between(1, 200) * kUs);
            run.trace.tracerSpans.push_back({run.nowNs(), run.nowNs() + kUs, 0});
            run.host(kUs + steps.between(0, 3) * steps.between(0, 100) * kUs);
        }
        if (round == pausedRound) {
            run.trace.pauses = {{run.nowNs(), run.nowNs() + 30 * kMs}};
            run.host(30 * kMs);
        }
    }
    run.finish();
    if (stuck != kNoIndex) {
        run.trace.commands[stuck].ns.fill(kNoTime);
        run.trace.commands[stuck].state = CommandState::Unfinished;
    }
    return run.profile();
}

void expectRowsAddUp(const Ledger& ledger, int64_t lengthNs)
{
    int64_t sumNs = ledger.tracingNs + ledger.pausedNs;
    for (const Ledger::Row& row : ledger.rows) {
        EXPECT_GT(row.ns, 0);
        sumNs += row.ns;
    }
    EXPECT_EQ(sumNs, lengthNs);
}

void expectSharesWithinTheirBase(const Analysis& analysis)
{
    for (const Finding& finding : analysis.findings) {
        EXPECT_LE(finding.gainInLoopNs, std::min(finding.loopNs, finding.gainNs())) << finding.title;
        EXPECT_EQ(finding.runNs, analysis.ledger.within().untracedNs());
    }
    const int64_t wholeNs = analysis.verdict.ledger.untracedNs();
    for (const int64_t gainNs : analysis.verdict.gainsNs.value_or(ResourceTimes()).ns)
        EXPECT_LE(gainNs, wholeNs);
    for (const DeviceLoad& load : analysis.verdict.loads)
        EXPECT_LE(load.busyNs + load.untimedNs, wholeNs);
}

/// An entry names the row's own line. A rule's finding names the line to change, which can be another.
void expectEntryForLargestRow(const Profile& profile, const Part& loop)
{
    const Ledger::Row& row = profile.verdictOf(loop).ledger.rows.at(0);
    const auto accounts = [&](const Finding& finding) {
        if (finding.rule == "large-share")
            return row.site == 0 ||
                   std::ranges::count(finding.places, profile.trace.sites[row.site].place, &Site::place) > 0;
        return policy::isMost(finding.costNs, row.ns);
    };
    EXPECT_TRUE(std::ranges::any_of(profile.findings, accounts)) << textReport(profile);
}

void expectConsistent(const Profile& profile)
{
    expectRowsAddUp(profile.ledger.within(), profile.trace.endNs - profile.trace.startNs);
    expectRowsAddUp(profile.verdict.ledger, profile.work.lengthNs());
    expectSharesWithinTheirBase(profile);
    for (const Part& part : profile.parts) {
        expectRowsAddUp(profile.verdictOf(part).ledger, part.range.lengthNs());
        if (part.kind == Part::Steady)
            expectEntryForLargestRow(profile, part);
    }
}

TEST(Ledger, AddsUpToEachPartAndEachLoopsLargestRowHasAnEntry)
{
    for (uint64_t seed = 0; seed < 100; ++seed) {
        SCOPED_TRACE(seed);
        expectConsistent(*randomProgram(seed));
        const auto loop = randomLoop(seed);
        ASSERT_TRUE(loop->longestLoop());
        expectConsistent(*loop);
    }
}

TEST(Ledger, AddsUpToAnyRange)
{
    for (uint64_t seed = 0; seed < 40; ++seed) {
        SCOPED_TRACE(seed);
        const auto profile = seed % 2 == 0 ? randomProgram(seed) : randomLoop(seed);
        Random random(seed);
        const int64_t startNs = random.between(profile->trace.startNs, profile->trace.endNs);
        const Analysis range(*profile, {startNs, random.between(startNs, profile->trace.endNs)});
        expectRowsAddUp(range.verdict.ledger, range.range.lengthNs());
        expectSharesWithinTheirBase(range);
    }
}

TEST(Ledger, AddsUpForRealPrograms)
{
    for (const char* name : {"h100-lu", "h100-edges", "h100-nw", "busy-wait", "stuck-command", "seven-lines"}) {
        SCOPED_TRACE(name);
        expectConsistent(*pinnedProfile(name));
    }
}

TEST(Ledger, GivesEachPieceItsCauseAndLine)
{
    const auto profile = play([](Simulation& run) {
        repeat(10, [&](int) {
            run.at(1).kernel("k", {.runNs = 700 * kUs});
            run.at(2).finish();
            run.host(200 * kUs);
            run.at(3).call("clGetDeviceInfo", 100 * kUs);
        });
    });
    std::string rows;
    for (const Ledger::Row& row : profile->ledger.within().rows)
        rows += fmt::format("{} {} {} {}; ", keyOf(row.cause), row.nameOfSubject(profile->trace),
                            profile->trace.sites[row.site].shortPlace, row.ns / kUs);
    EXPECT_EQ(rows, "kernel k app.c:1 7000; host-code  app.c:3 2000; host-api clGetDeviceInfo app.c:3 1000; "
                    "sync-return clFinish app.c:2 200; launch k app.c:1 105; sync-return clFinish app.c:3 1; ");
}

TEST(Ledger, ACommandThatNeverEndsHidesNoFindingOnAnotherQueue)
{
    const auto program = [](bool hasStuck, bool waitsForIt) {
        Simulation run;
        const Index side = run.addQueue();
        const Index stuck = hasStuck ? run.at(1).kernel("stuck", {.queue = side}) : kNoIndex;
        repeat(500, [&](int) { run.at(2).kernel("k", {}), run.at(3).finish(); });
        if (waitsForIt) {
            run.finish(side);
            run.trace.calls.back().isOpen = true;
        }
        if (hasStuck) {
            run.trace.commands[stuck].ns.fill(kNoTime);
            run.trace.commands[stuck].state = CommandState::Unfinished;
        }
        return run.profile();
    };
    const auto beside = program(true, false);
    EXPECT_EQ(beside->verdict.bound, Verdict::Waits);
    EXPECT_EQ(beside->findings.at(0).savingNs, program(false, false)->findings.at(0).savingNs);
    EXPECT_TRUE(describeBusyShare(*beside, 0).starts_with("at least"));

    // A program that was killed in a wait for it may have been held up by it all along.
    const auto killed = program(true, true);
    EXPECT_EQ(killed->verdict.bound, Verdict::Unknown);
    expectConsistent(*killed);
}

TEST(Ledger, NoLaterCommandHoldsUpAWaitForWorkThatIsLongOver)
{
    const auto profile = play([](Simulation& run) {
        const Index early = run.kernel("early", {});
        run.kernel("late", {.runNs = 5 * kMs});
        run.host(4 * kMs);
        run.waitFor(early);
    });
    const Replay replay(*profile);
    int wakeCount = 0;
    for (Index node = 0; node < replay.graph().nodes.size(); ++node) {
        for (const ReplayGraph::Edge& edge : replay.graph().edgesOf(node)) {
            if (edge.kind != ReplayGraph::Edge::Wake)
                continue;
            ++wakeCount;
            EXPECT_EQ(splitEdge(replay, edge, node, {}).commandNs, 0);
        }
    }
    EXPECT_EQ(wakeCount, 2);
}

TEST(Ledger, AnEntryForWritesCountsTheUntimedOnesAndNamesStaging)
{
    EXPECT_TRUE(has(findingOf(*pinnedProfile("h200-pinned-writes"), "large-share")->explanation, "for 1.29 GiB"));
    EXPECT_TRUE(has(pinnedProfile("h200-large-writes")->findings.at(0).remedy.sentence, "CL_MEM_ALLOC_HOST_PTR"));
}

/// Each percentage is one figure of the same screen divided by another.
TEST(Ledger, TheFirstScreenOfLuCanBeReconciled)
{
    const auto profile = pinnedProfile("h100-lu");
    const std::string report = textReport(*profile);
    const int64_t workNs = profile->verdict.ledger.untracedNs();
    const int64_t loopNs = profile->verdictOf(*profile->longestLoop()).ledger.untracedNs();
    const int64_t savingNs = profile->findings.at(0).savingNs.value();
    EXPECT_TRUE(has(report, formatDuration(loopNs) + "      1.5%     waits"));
    EXPECT_TRUE(has(report, formatShare(savingNs, loopNs) + " of the loop"));
    EXPECT_TRUE(has(report, fmt::format("save {} of {}", formatShare(savingNs, workNs), formatDuration(workNs))));
    EXPECT_LE(savingNs, profile->verdictOf(*profile->longestLoop()).gainsNs.value()[Resource::Waits] + loopNs / 100);

    const std::string busy = formatShare(profile->verdict.loads[0].busyNs, workNs) + " busy";
    EXPECT_TRUE(has(report, "The device is " + busy));
    EXPECT_TRUE(has(report, "HBM3: " + busy));
    const Ledger& work = profile->verdict.ledger;
    EXPECT_NEAR(profile->verdict.loads[0].busyNs, work.nsOf(Resource::Kernels) + work.nsOf(Resource::Transfers),
                workNs / 50.0);
}

} // namespace
} // namespace gapline::test
