// The rules that judge by samples, on runs whose every time is known.

#include "tests/model/findings/rules_test.h"

#include "model/analysis/host_functions.h"
#include "model/analysis/host_runs.h"
#include "model/analysis/host_slices.h"

namespace gapline::test {
namespace {

/// Gives the time since `fromNs` a sample for each 100 µs, in a function of the user's that `main` has called.
void sampleSince(Simulation& run, int64_t fromNs, const std::string& function, bool isAsleep)
{
    constexpr int64_t kPeriodNs = 100 * kUs;
    Samples& samples = run.trace.samples;
    SampledPath path{.own = 1};
    for (const std::string& name : {std::string("main"), function}) {
        path.frames.push_back(static_cast<Index>(samples.frames.size()));
        samples.frames.push_back(
            {.function = name, .site = static_cast<Index>(run.trace.sites.size()), .isUsers = true});
        run.trace.sites.push_back({name + ".c:1", name + ".c:1"});
    }
    samples.paths.push_back(path);
    samples.byThread.resize(1);
    for (int64_t ns = fromNs + kPeriodNs / 2; ns < run.nowNs(); ns += kPeriodNs)
        samples.byThread[0].push_back(
            {ns, isAsleep ? 0 : kPeriodNs, 0, isAsleep ? kPeriodNs : 0, static_cast<Index>(samples.paths.size() - 1)});
}

void spend(Simulation& run, int64_t ns, const std::string& function, bool isAsleep = false)
{
    run.host(ns);
    sampleSince(run, run.nowNs() - ns, function, isAsleep);
}

/// Each round launches a kernel of 5 ms with a callback, and then does this.
Program withCallbacks(const Program& meanwhile)
{
    return [=](Simulation& run) {
        repeat(20, [&](int) {
            run.call("clSetEventCallback", kUs, run.eventOf(run.at(1).kernel("work", {.runNs = 5 * kMs})));
            run.at(2).flush();
            meanwhile(run);
        });
    };
}

TEST(HostSleeps, SavesTheTimePastTheDevicesWork)
{
    const Finding finding = expectSaving("host-sleeps", [](Simulation& run, bool isFixed) {
        repeat(20, [&](int) {
            run.at(1).kernel("work", {.runNs = 2 * kMs});
            run.at(2).flush();
            spend(run, isFixed ? 0 : 10 * kMs, "pause", true);
            run.at(3).transfer("READ_BUFFER", {.blocking = true});
        });
    });
    EXPECT_TRUE(has(finding.remedy.sentence, "wait with clWaitForEvents"));
    EXPECT_TRUE(has(finding.explanation, "in pause at pause.c:1"));
}

TEST(HostSleeps, ASleepAndABlockingReadOfAFileAreTwoFindings)
{
    const auto profile = play([](Simulation& run) {
        repeat(20, [&](int) {
            run.at(1).transfer("READ_BUFFER", {.blocking = true});
            spend(run, 3 * kMs, "pace", true);
            run.trace.samples.paths.back().entry = run.nameOf("usleep");
            run.at(2).kernel("work", {});
            run.at(3).transfer("READ_BUFFER", {.blocking = true});
            spend(run, 5 * kMs, "load", true);
            run.trace.samples.paths.back().entry = run.nameOf("read");
        });
    });
    EXPECT_EQ(std::ranges::count(profile->findings, "host-sleeps", &Finding::rule), 2);
}

TEST(HostStarvesDevice, OneLongRoundDoesNotMakeALoopsWorkSetUp)
{
    const Finding finding = fires("host-starves-device", [](Simulation& run) {
        repeat(7, [&](int round) {
            run.at(1).transfer("READ_BUFFER", {.runNs = 60 * kMs, .blocking = true});
            run.host(round == 3 ? 120 * kMs : 15 * kMs);
            run.at(2).kernel("work", {});
        });
    });
    EXPECT_TRUE(finding.isProblem && finding.savingNs);
}

TEST(HostSleeps, SharesAStretchWithTheCodeBesideTheSleep)
{
    const Program program = [](Simulation& run) {
        repeat(10, [&](int) {
            run.at(1).kernel("work", {.runNs = kMs});
            run.at(2).finish();
            spend(run, 6 * kMs, "prepare");
            spend(run, 4 * kMs, "load", true);
            spend(run, 2 * kMs, "check");
        });
        run.at(1).kernel("work", {.runNs = kMs});
    };
    EXPECT_NEAR(fires("host-sleeps", program).costNs, 40 * kMs, kMs);
    EXPECT_TRUE(has(fires("host-sleeps", program).remedy.sentence, "shorten the sleep"));
    const Finding starves = fires("host-starves-device", program);
    EXPECT_NEAR(starves.costNs, 80 * kMs, kMs);
    EXPECT_TRUE(
        has(starves.explanation, "It spends 60.0 ms in prepare at prepare.c:1; 20.0 ms in check at check.c:1."));
}

TEST(HostSleeps, PromisesNoSavingForOneLongBlock)
{
    const Finding finding = fires("host-sleeps", [](Simulation& run) {
        run.at(1).kernel("work", {.runNs = kMs});
        run.at(2).finish();
        spend(run, 50 * kMs, "load", true);
        run.at(3).kernel("work", {.runNs = kMs});
    });
    EXPECT_NEAR(finding.costNs, 50 * kMs, kMs);
    EXPECT_EQ(finding.savingNs, std::nullopt);
}

TEST(HostSleeps, IsQuietWhileTheDeviceHasWork)
{
    EXPECT_TRUE(isQuiet("host-sleeps", withCallbacks([](Simulation& run) { spend(run, 4 * kMs, "pause", true); })));
    EXPECT_TRUE(isQuiet("host-sleeps", withCallbacks([](Simulation& run) { spend(run, 5900 * kUs, "block", true); })));
}

TEST(BusyWait, IsASpinThatEndsWithItsCommand)
{
    const Program spins = withCallbacks([](Simulation& run) { spend(run, 5050 * kUs, "spin"); });
    EXPECT_NEAR(fires("busy-wait", spins).costNs, 100 * kMs, 2 * kMs);
    EXPECT_EQ(play(spins)->verdict.bound, Verdict::Kernels);
    EXPECT_TRUE(isQuiet("busy-wait", withCallbacks([](Simulation& run) { spend(run, 5050 * kUs, "block", true); })));

    // Without samples, this work would pass for a wait.
    const Program works = withCallbacks([](Simulation& run) { spend(run, 7 * kMs, "work"); });
    EXPECT_TRUE(isQuiet("busy-wait", works));
    EXPECT_EQ(play(works)->verdict.bound, Verdict::Host);
}

TEST(BusyWait, InTheDriverIsANote)
{
    const auto waits = [](bool isAsleep) -> Program {
        return [=](Simulation& run) {
            repeat(20, [&](int) {
                run.at(1).kernel("work", {.runNs = 20 * kMs});
                const int64_t startNs = run.nowNs();
                run.at(2).finish();
                sampleSince(run, startNs, "step", isAsleep);
            });
        };
    };
    EXPECT_FALSE(fires("busy-wait", waits(false)).isProblem);
    EXPECT_NE(play(waits(false))->findings[0].rule, "busy-wait");
    EXPECT_TRUE(isQuiet("busy-wait", waits(true)));
}

TEST(HostFunctions, AreBlamedOnlyWhileTheDeviceIsIdle)
{
    const auto profile = play([](Simulation& run) {
        repeat(10, [&](int) {
            run.at(1).kernel("work", {.runNs = 5 * kMs});
            spend(run, 4 * kMs, "hidden");
            run.at(2).finish();
            spend(run, 2 * kMs, "exposed");
        });
        run.at(1).kernel("work", {.runNs = kMs});
    });
    std::string found;
    for (const HostSummary summary = summariseHost(*profile).value(); const HostFunction& function : summary.functions)
        found += fmt::format("{} {} {} {}; ", function.name, function.self.totalNs() / kMs, function.totalNs / kMs,
                             function.deviceIdleNs / kMs);
    EXPECT_EQ(found, "exposed 20 20 20; hidden 40 40 0; main 0 60 0; ");

    const std::vector<CallNode> tree = buildCallTree(*profile);
    ASSERT_EQ(tree.size(), 4U);
    EXPECT_EQ(std::pair(tree[0].totalNs, tree[0].deviceIdleNs), std::pair(60 * kMs, 20 * kMs));

    std::map<std::string_view, int64_t> drawnNs;
    for (const HostSlice& slice : sliceStacks(*profile, 0))
        drawnNs[slice.level.name] += slice.range.lengthNs();
    EXPECT_NEAR(drawnNs["hidden"], 40 * kMs, kMs);
    EXPECT_NEAR(drawnNs["main"], 60 * kMs, kMs);
}

TEST(HostFunctions, ASampleSpeaksOnlyForTheTimeBetweenTheCallsAroundIt)
{
    const auto profile = play([](Simulation& run) {
        repeat(3, [&](int) {
            run.at(1).kernel("work", {.runNs = 5 * kMs});
            run.at(2).finish();
            spend(run, 4 * kMs, "seen");
        });
        run.at(1).kernel("work", {.runNs = kMs});
    });
    const std::vector<Call>& calls = profile->trace.calls;
    const TimeRange all{profile->trace.startNs, profile->trace.endNs};
    const auto breakAfter = [&](size_t call) { return TimeRange{calls[call].endNs, calls[call + 1].startNs}; };
    EXPECT_EQ(sampledPartsOf(*profile, 0, all, all, 1), std::vector({breakAfter(1), breakAfter(3), breakAfter(5)}));
    EXPECT_EQ(sampledPartsOf(*profile, 0, all, all, 6 * kMs).size(), 1U);
    // No sample is in this view, but one is in the same break.
    const TimeRange view{calls[3].endNs + 1, calls[3].endNs + 2};
    EXPECT_EQ(sampledPartsOf(*profile, 0, all, view, 1), std::vector({breakAfter(3)}));
}

} // namespace
} // namespace gapline::test
