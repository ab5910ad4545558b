// A program is played with exact times, most of those are taken away, and the estimates are held against them.

#include "model/analysis/launch_facts.h"
#include "model/base/statistics.h"
#include "model/compare/comparison.h"
#include "model/report/report.h"
#include "tests/model/random.h"
#include "tests/model/simulation.h"

#include <gtest/gtest.h>

namespace gapline::test {
namespace {

using Script = std::function<void(Simulation&)>;

/// With every command timed, and with only the first 40 and then 24 of each 200.
struct TimedTwice {
    explicit TimedTwice(const Script& script, bool isLazy = false)
    {
        for (std::unique_ptr<Profile>* profile : {&all, &some}) {
            Simulation run;
            run.isLazy = isLazy;
            script(run);
            run.finish();
            for (size_t i = 40; profile == &some && i < run.trace.commands.size(); ++i) {
                if (i % 200 < 24)
                    continue;
                run.trace.commands[i].ns.fill(kNoTime);
                run.trace.commands[i].state = CommandState::Untimed;
            }
            *profile = run.profile();
        }
    }

    void expectSameAnswer(const std::string& rule) const
    {
        ASSERT_FALSE(some->findings.empty());
        EXPECT_EQ(all->findings[0].rule, rule);
        EXPECT_EQ(some->findings[0].rule, rule);
        EXPECT_NEAR(ratio(some->findings[0].savingNs.value_or(0), all->findings[0].savingNs.value_or(0)), 1, 0.05);
        EXPECT_EQ(some->verdict.bound, all->verdict.bound);
        EXPECT_EQ(some->devices[0].idleByCause.largest(), all->devices[0].idleByCause.largest());
    }

    double kernelRatio() const
    {
        return ratio(some->totals.kernels.at(0).estimatedNs(), all->totals.kernels.at(0).totalNs);
    }

    std::unique_ptr<Profile> all;
    std::unique_ptr<Profile> some;
};

TEST(Estimates, KeepTheFindingAndItsSaving)
{
    const TimedTwice runs([](Simulation& run) {
        for (int i = 0; i < 1000; ++i) {
            run.at(1).kernel("k", {});
            run.at(2).finish();
        }
    });
    runs.expectSameAnswer("sync-after-each");
    EXPECT_TRUE(runs.some->isEstimated());
    EXPECT_FALSE(runs.all->isEstimated());
    EXPECT_EQ(runs.some->totals.kernels[0].timedCount, 40 + 4 * 24);
}

TEST(Estimates, KnowThatALazyDriverSubmitsOnlyAtAFlush)
{
    const Script script = [](Simulation& run) {
        for (int i = 0; i < 1000; ++i) {
            run.at(1).kernel("k", {.runNs = 400 * kUs});
            run.host(500 * kUs);
            run.at(2).transfer("READ_BUFFER", {.bytes = 1 << 20, .blocking = true});
        }
    };
    TimedTwice(script, true).expectSameAnswer("missing-flush");
    EXPECT_EQ(findingOf(*TimedTwice(script).some, "missing-flush"), nullptr);
}

TEST(Estimates, FollowADrift)
{
    const TimedTwice runs([](Simulation& run) {
        for (int i = 0; i < 1010; ++i)
            run.kernel("k", {.runNs = (2200 - i) * kUs / 10});
    });
    EXPECT_NEAR(runs.kernelRatio(), 1, 0.02);
}

/// Two kernels, of which one takes `unseenNs` in place of 100 µs wherever it is not timed.
TimedTwice withUnseenLength(int64_t unseenNs)
{
    return TimedTwice([unseenNs](Simulation& run) {
        for (int i = 0; i < 1000; i += 2) {
            run.kernel("varying", {.runNs = i % 200 >= 50 ? unseenNs : 100 * kUs});
            run.kernel("steady", {.runNs = 50 * kUs});
            if (i % 10 == 8)
                run.finish();
        }
    });
}

TEST(Estimates, TimeThatAWaitShowsAndTheSamplesMissedIsUntimedAndNobodys)
{
    const TimedTwice runs = withUnseenLength(1100 * kUs);
    EXPECT_NEAR(ratio(runs.some->totals.kernels.at(0).estimatedNs(), 500 * 100 * kUs), 1, 0.01);
    EXPECT_NEAR(ratio(runs.some->totals.kernels.at(1).estimatedNs(), 500 * 50 * kUs), 1, 0.01);
    EXPECT_NEAR(ratio(runs.some->devices[0].untimedNs, 375 * kMs), 1, 0.01);
    EXPECT_NEAR(ratio(runs.some->devices[0].idleNs, runs.all->devices[0].idleNs), 1, 0.05);
    EXPECT_EQ(runs.some->verdict.bound, Verdict::Unknown);
    EXPECT_EQ(std::ranges::count(runs.some->findings, "large-share", &Finding::rule), 1);
    EXPECT_EQ(findingOf(*runs.some, "large-share")->title, "Much of the loop was not timed");

    const Comparison comparison(*runs.all, *runs.some);
    EXPECT_EQ(comparison.kernels.at(0).describe(), "unknown");
}

TEST(Estimates, AVerdictThatStandsDespiteUntimedTimeGivesTheBusyShareAsABound)
{
    const TimedTwice runs = withUnseenLength(150 * kUs);
    EXPECT_EQ(runs.some->verdict.bound, Verdict::Kernels);
    EXPECT_NE(verdictTextOf(*runs.some).find("The device is at least"), std::string::npos) << verdictTextOf(*runs.some);
    EXPECT_EQ(verdictTextOf(*runs.all).find("at least"), std::string::npos);
}

TEST(Estimates, AWaitThatReturnsTooSoonForTheSamplesLeavesItsCommandsWithoutTimes)
{
    const TimedTwice runs = withUnseenLength(5 * kUs);
    EXPECT_FALSE(runs.some->trace.commands[100].hasRun());
    for (size_t i = 0; i < 2; ++i)
        EXPECT_LE(runs.some->totals.kernels[i].estimatedNs(), runs.all->totals.kernels[i].totalNs);
    EXPECT_LE(runs.some->devices[0].idleNs, runs.all->devices[0].idleNs);
}

TEST(Estimates, ACommandUnlikeAnyTimedOneIsNotCalledIdleTimeOrASaving)
{
    const TimedTwice runs([](Simulation& run) {
        for (int i = 0; i < 1000; ++i) {
            run.kernel(i == 700 ? "rare" : "k", {.runNs = i == 500 || i == 700 ? 5 * kMs : 10 * kUs});
            run.finish();
        }
    });
    EXPECT_EQ(runs.some->trace.commands[500].expectedNs, 10 * kUs);
    EXPECT_FALSE(runs.some->trace.commands[700].hasRun());
    EXPECT_NEAR(ratio(runs.some->devices[0].untimedNs, 10 * kMs), 1, 0.01);
    EXPECT_LE(runs.some->devices[0].idleNs, runs.all->devices[0].idleNs);
    EXPECT_NEAR(ratio(runs.some->verdict.ledger.nsOf(PathCause::Untimed), 10 * kMs), 1, 0.01);
    EXPECT_NEAR(
        ratio(*findingOf(*runs.some, "sync-after-each")->savingNs, *findingOf(*runs.all, "sync-after-each")->savingNs),
        1, 0.02);
}

TEST(Estimates, ALongCommandThatIsAwaitedByACallbackIsNotCalledHostCode)
{
    const TimedTwice runs([](Simulation& run) {
        for (Index i = 0; i < 1000; ++i) {
            run.kernel("k", {.runNs = i == 500 ? 50 * kMs : 10 * kUs});
            run.call("clSetEventCallback", Simulation::kCallNs, run.eventOf(i));
            run.host(run.trace.commands[i].ns[End] + Simulation::kWakeNs - run.nowNs());
        }
    });
    EXPECT_NEAR(ratio(runs.some->devices[0].untimedNs, 50 * kMs), 1, 0.01);
    EXPECT_NEAR(ratio(runs.some->devices[0].idleNs, runs.all->devices[0].idleNs), 1, 0.05);
}

TEST(Estimates, ALongCommandThatOverlapsHostWorkIsNotCalledHostCode)
{
    for (const bool goesOn : {false, true}) {
        const TimedTwice runs([goesOn](Simulation& run) {
            for (Index i = 0; i < 1100; ++i)
                run.kernel("k", {.runNs = i == 1090 ? 500 * kMs : 10 * kUs});
            run.flush();
            run.host(900 * kMs);
            if (goesOn)
                run.kernel("k", {});
        });
        EXPECT_GT(runs.some->devices[0].untimedNs, 500 * kMs);
        EXPECT_LT(runs.some->devices[0].idleByCause[Cause::HostCode], kMs);
        EXPECT_EQ(runs.some->verdict.bound, Verdict::Unknown);
        const Comparison comparison(*runs.all, *runs.some);
        EXPECT_EQ(comparison.kernels.at(0).describe(), "unknown");
        EXPECT_EQ(comparison.work.describe(), goesOn ? "noise" : "unknown");
        EXPECT_FALSE(comparison.findSlowerBy(10));
    }
}

TEST(Estimates, AKernelThatHasGrownByLessThanTheNoiseOfOneLaunchIsNotCalledAGap)
{
    Simulation run;
    for (Index i = 0; i < 2000; ++i) {
        run.kernel("timed", {.runNs = 2 * kUs});
        const Index growing = run.kernel("growing", {.runNs = i < 500 ? 2 * kUs : 40 * kUs});
        if (i >= 400) {
            run.trace.commands[growing].ns.fill(kNoTime);
            run.trace.commands[growing].state = CommandState::Untimed;
        }
    }
    run.finish();
    const std::unique_ptr<Profile> profile = run.profile();
    EXPECT_NEAR(ratio(profile->devices[0].untimedNs, 1500 * 38 * kUs), 1, 0.02);
    EXPECT_EQ(profile->verdict.bound, Verdict::Unknown);
}

TEST(Estimates, TellLaunchesOfOneKernelApartByTheirBuffers)
{
    const TimedTwice runs([](Simulation& run) {
        const Index fine = run.buffer();
        const Index coarse = run.buffer();
        for (int round = 0; round < 300; ++round) {
            run.kernel("smooth", {.runNs = kMs, .memory = {fine}});
            for (int i = 0; i < 6; ++i)
                run.kernel("smooth", {.runNs = 5 * kUs, .memory = {coarse}});
            run.finish();
        }
    });
    EXPECT_NEAR(runs.kernelRatio(), 1, 0.02);
    EXPECT_EQ(runs.some->verdict.bound, Verdict::Kernels);
}

TEST(Estimates, AreCountedForEachKernelInTheJson)
{
    const TimedTwice runs([](Simulation& run) {
        for (int i = 0; i < 1000; ++i)
            run.kernel("k", {}), run.finish();
    });
    const std::string json = jsonReport(*runs.some);
    const int64_t count = runs.some->trace.estimatedCount;
    EXPECT_GT(count, 0);
    EXPECT_NE(json.find(fmt::format("\"estimated_count\": {},", count), json.find("\"kernels\": [")),
              std::string::npos);
}

TEST(Estimates, AKernelsExampleIsFromTheBuildThatHoldsItsTime)
{
    Index usual = kNoIndex;
    const TimedTwice runs([&usual](Simulation& run) {
        const Index rare = run.create("clCreateKernel", {.kind = ObjectKind::Kernel, .parent = run.build(1, kMs)});
        usual = run.create("clCreateKernel", {.kind = ObjectKind::Kernel, .parent = run.build(2, kMs)});
        run.kernel("forces", {.runNs = 900 * kUs, .kernel = rare});
        for (int i = 0; i < 1000; ++i)
            run.kernel("forces", {.runNs = 30 * kUs, .kernel = usual});
    });
    for (const Profile* profile : {runs.all.get(), runs.some.get()}) {
        const Total& total = profile->totals.kernelsBySize.at(0);
        EXPECT_EQ(profile->trace.commands[total.example].source, usual);
        EXPECT_EQ(profile->trace.commands[typicalLaunchOf(profile->trace, total)].source, usual);
    }
}

TEST(Estimates, AGrowingKernelCostsWhatAllOfItsLaunchesLose)
{
    const TimedTwice runs([](Simulation& run) {
        for (int i = 0; i < 3000; ++i)
            run.kernel("k", {.runNs = (200 + i) * kUs / 10});
    });
    const Finding* finding = findingOf(*runs.some, "slowing-down");
    ASSERT_NE(finding, nullptr);
    EXPECT_NEAR(ratio(finding->costNs, findingOf(*runs.all, "slowing-down")->costNs), 1, 0.1);
}

TEST(Estimates, ARoundIsNotSaidToHaveChangedByWhatIsUntimed)
{
    const auto changeWith = [](int64_t shortNs) {
        const TimedTwice runs([&](Simulation& run) {
            for (Index i = 0; i < 1000; ++i)
                run.kernel("k", {.runNs = i % 200 < 40 ? shortNs : 100 * kUs});
        });
        return Comparison(*runs.all, *runs.some).rounds.at(0).describe();
    };
    EXPECT_EQ(changeWith(50 * kUs), "unknown");
    // These rounds seem so uneven that their means are compared, and those are measured.
    EXPECT_EQ(changeWith(10 * kUs), "noise");
}

TEST(Estimates, CommandsThatOutliveTheRecordingCountOverOneSpan)
{
    for (const bool isAllTimed : {true, false}) {
        Simulation run;
        for (Index i = 0; i < 1000; ++i) {
            run.kernel(i % 2 == 0 ? "long" : "short", {.runNs = i % 2 == 0 ? 500 * kUs : 100 * kUs});
            if (!isAllTimed && i % 100 >= 20) {
                run.trace.commands[i].ns.fill(kNoTime);
                run.trace.commands[i].state = CommandState::Untimed;
            }
        }
        run.trace.pauses = {{run.nowNs(), TimeRange().endNs}};
        const std::unique_ptr<Profile> profile = run.profile();
        EXPECT_EQ(profile->verdict.bound, Verdict::Kernels);
        EXPECT_LE(profile->devices[0].busyNs, profile->runNs());
        EXPECT_EQ(profile->overhead.delayNs.value_or(0), 0);
        for (const Finding& finding : profile->findings)
            EXPECT_LE(finding.costNs, profile->runNs()) << finding.title;
    }
}

TEST(Estimates, CostsThatTheRunContradictsAreNotUsed)
{
    const auto savingWith = [](const std::optional<ProfilingCost>& cost) {
        Simulation run;
        run.trace.devices[0].profilingCosts = {cost, cost};
        for (int i = 0; i < 1000; ++i) {
            run.kernel("k", {.runNs = 2 * kUs});
            run.finish();
        }
        const std::unique_ptr<Profile> profile = run.profile();
        const Finding* finding = findingOf(*profile, "sync-after-each");
        return finding ? finding->savingNs.value_or(0) : 0;
    };
    EXPECT_GT(savingWith({}), 25 * kMs);
    EXPECT_EQ(savingWith(ProfilingCost{.bareGapNs = 137 * kUs}), savingWith({}));
}

TEST(Estimates, NeverContradictAnEnqueueAWaitOrTheOrderOfCommands)
{
    for (uint64_t seed = 1; seed <= 20; ++seed) {
        SCOPED_TRACE(seed);
        const TimedTwice runs([seed](Simulation& run) {
            Random random(seed);
            run.addQueue();
            run.addQueue(0, true);
            for (Index i = 0; i < 500; ++i) {
                Simulation::Work work{.runNs = random.between(1, 200) * kUs,
                                      .queue = static_cast<Index>(random.between(0, 2))};
                if (i > 5 && random.oneIn(4))
                    work.events = {run.eventOf(i - static_cast<Index>(random.between(1, 5)))};
                work.blocking = random.oneIn(10);
                work.blocking ? run.transfer("READ_BUFFER", work) : run.kernel(random.oneIn(2) ? "a" : "b", work);
                run.host(random.between(0, 100) * kUs);
                if (random.oneIn(12))
                    random.oneIn(2) ? run.finish(work.queue) : run.waitFor(i);
            }
        });
        const Trace& trace = runs.some->trace;
        EXPECT_GT(trace.estimatedCount, 300);
        for (Index i = 0; i < trace.commands.size(); ++i) {
            const Command& command = trace.commands[i];
            if (!command.hasRun())
                continue;
            ASSERT_TRUE(std::is_sorted(command.ns.begin(), command.ns.end())) << i;
            ASSERT_GE(command.ns[Queued], trace.calls[command.call].startNs) << i;
            ASSERT_GE(command.ns[Start], runs.some->dependencies.readinessOf(i).ns) << i;
            ASSERT_TRUE(command.isEstimated || command.ns == runs.all->trace.commands[i].ns) << i;
        }
        for (Index i = 0; i < trace.calls.size(); ++i)
            ASSERT_TRUE(!trace.calls[i].blocks || runs.some->dependencies.workOf(i).ns <= trace.calls[i].endNs) << i;
    }
}

} // namespace
} // namespace gapline::test
