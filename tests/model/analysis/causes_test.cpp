// Causes, splits and the replay, held against brute force on seeded random programs.

#include "model/analysis/explanation.h"
#include "tests/model/random.h"
#include "tests/model/random_program.h"
#include "tests/support/expectations.h"

#include <gtest/gtest.h>

namespace gapline::test {
namespace {

bool isRunning(const Trace& trace, Index device, int64_t ns)
{
    return std::any_of(trace.commands.begin(), trace.commands.end(), [&](const Command& c) {
        return trace.deviceOf(c) == device && c.ns[Start] <= ns && ns < c.ns[End];
    });
}

int64_t readyNs(const Trace& trace, Index index)
{
    const Command& command = trace.commands[index];
    int64_t ns = 0;
    for (Index i = 0; i < index && !trace.queues[command.queue].outOfOrder; ++i)
        ns = std::max(ns, trace.commands[i].queue == command.queue ? trace.commands[i].ns[End] : 0);
    for (const Wait& wait : trace.waits) {
        if (wait.call != command.call)
            continue;
        if (const Index other = trace.commandOfEvent(wait.event); other != kNoIndex)
            ns = std::max(ns, trace.commands[other].ns[End]);
        for (const Call& call : trace.calls)
            ns = std::max(ns, trace.nameOf(call) == "clSetUserEventStatus" && call.object() == wait.event ? call.startNs
                                                                                                          : 0);
    }
    return ns;
}

int64_t workOverNs(const Trace& trace, const Call& wait)
{
    if (wait.hasCommand)
        return trace.commands[wait.command()].ns[End];
    int64_t ns = 0;
    for (const Command& c : trace.commands) {
        if (trace.queues[c.queue].object == wait.object() && trace.calls[c.call].startNs < wait.startNs)
            ns = std::max(ns, c.ns[End]);
    }
    return ns;
}

/// The table of causes, read out for one moment.
Cause causeAt(const Trace& trace, Index device, int64_t ns)
{
    Index next = kNoIndex;
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Command& c = trace.commands[i];
        if (trace.deviceOf(c) == device && c.ns[Start] > ns &&
            (next == kNoIndex || c.ns[Start] < trace.commands[next].ns[Start]))
            next = i;
    }
    const Command& command = trace.commands[next];
    if (ns >= command.ns[Queued])
        return ns < readyNs(trace, next) ? Cause::Dependency
               : ns < command.ns[Submit] ? Cause::NotSubmitted
                                         : Cause::LaunchLatency;
    const Index thread = trace.calls[command.call].thread;
    for (const Span& span : trace.tracerSpans) {
        if (span.thread == thread && span.startNs <= ns && ns < span.endNs)
            return Cause::Tracer;
    }
    for (const Call& call : trace.calls) {
        if (call.thread == thread && call.startNs <= ns && ns < call.endNs)
            return call.blocks && ns >= workOverNs(trace, call) ? Cause::SyncReturn : Cause::HostApi;
    }
    return Cause::HostCode;
}

TEST(Causes, MatchBruteForceAndAddUpExactly)
{
    CauseTimes seen;
    for (uint64_t seed = 0; seed < 12; ++seed) {
        const auto profile = randomProgram(seed);
        for (Index device = 0; device < 2; ++device) {
            const DeviceActivity& activity = profile->devices[device];
            const TimeRange part{activity.startNs + 100 * kTickNs, activity.endNs - 150 * kTickNs};
            CauseTimes expected;
            CauseTimes expectedInPart;
            for (int64_t ns = activity.startNs; ns < activity.endNs; ns += kTickNs) {
                if (isRunning(profile->trace, device, ns))
                    continue;
                const Cause cause = causeAt(profile->trace, device, ns);
                expected[cause] += kTickNs;
                expectedInPart[cause] += part.holds(ns) ? kTickNs : 0;
                seen[cause] += kTickNs;
            }
            EXPECT_EQ(activity.idleByCause.ns, expected.ns) << seed;
            EXPECT_EQ(activity.idleByCause.totalNs(), activity.idleNs) << seed;
            EXPECT_EQ(profile->causes.sum(activity, part).ns, expectedInPart.ns) << seed;
        }
    }
    for (const Cause cause : kCauses)
        EXPECT_EQ(seen[cause] > 0, cause != Cause::Unknown) << keyOf(cause);
}

TEST(Causes, WaitsAndBlockingCallsSplitAsBruteForceSays)
{
    for (uint64_t seed = 0; seed < 8; ++seed) {
        const auto profile = randomProgram(seed);
        const Trace& trace = profile->trace;
        for (Index i = 0; i < trace.commands.size(); ++i) {
            const Command& command = trace.commands[i];
            WaitSplit expected;
            for (int64_t ns = command.ns[Queued]; ns < command.ns[Start]; ns += kTickNs)
                (isRunning(trace, trace.deviceOf(command), ns) ? expected.behindNs : expected.idleNs) += kTickNs;
            const WaitSplit split = profile->splitWait(i).value();
            ASSERT_EQ(std::pair(split.behindNs, split.idleNs), std::pair(expected.behindNs, expected.idleNs)) << seed;
        }
        for (Index i = 0; i < trace.calls.size(); ++i) {
            const Call& call = trace.calls[i];
            const std::optional<BlockingSplit> split = splitBlockingCall(trace, profile->dependencies, i);
            ASSERT_EQ(split.has_value(), call.blocks);
            if (!split)
                continue;
            EXPECT_EQ(split->waitingNs + split->ownNs + split->wakingNs, call.durationNs());
            EXPECT_EQ(split->wakingNs, call.endNs - std::max(call.startNs, workOverNs(trace, call))) << seed;
            EXPECT_EQ(split->ownNs, call.hasCommand ? trace.commands[call.command()].runNs() : 0);
        }
    }
}

TEST(Causes, EachGapsCausesCoverItAndItsSentenceIsThere)
{
    for (uint64_t seed = 0; seed < 8; ++seed) {
        const auto profile = randomProgram(seed);
        for (Index i = 0; i < profile->devices[0].gaps.size(); ++i) {
            const Gap& gap = profile->devices[0].gaps[i];
            const Explanation explanation = explain(*profile, {Item::Gap, i, 0});
            EXPECT_EQ(explanation.causes.totalNs(), gap.lengthNs());
            EXPECT_TRUE(explanation.text.starts_with("The device was idle for")) << explanation.text;
        }
    }
}

TEST(Causes, AMarkerPassesOnWhatItWaitsFor)
{
    Simulation run;
    run.kernel("first", {});
    const Index event = run.userEvent(500 * kUs);
    run.transfer("BARRIER", {.runNs = 0, .events = {event}});
    run.kernel("second", {});
    run.complete(event);
    run.finish();
    const auto profile = run.profile();
    EXPECT_EQ(profile->devices[0].gaps.back().cause, Cause::Dependency);
    EXPECT_EQ(explain(*profile, {Item::Gap, 1, 0}).calls, std::vector<Index>{4});
}

TEST(Causes, WhatATraceLacksIsUnknown)
{
    Simulation run;
    run.kernel("k", {});
    run.finish();
    run.host(100 * kUs);
    run.kernel("k", {});
    for (Command& command : run.trace.commands)
        command.ns[Queued] = command.ns[Submit] = kNoTime;
    CauseTimes times = run.profile()->devices[0].idleByCause;
    EXPECT_EQ(times[Cause::HostCode], 100 * kUs);
    EXPECT_EQ(times[Cause::Unknown], 2 * (Simulation::kLaunchNs + Simulation::kCallNs / 2));
    run.trace.hasAllCalls = false;
    EXPECT_EQ(run.profile()->devices[0].idleByCause[Cause::HostCode], 0);
}

TEST(Causes, APauseIsNoGap)
{
    Simulation run;
    run.kernel("k", {});
    run.trace.pauses = {{run.nowNs() + 50 * kUs, run.nowNs() + 900 * kMs}};
    run.host(1000 * kMs);
    run.kernel("k", {.launchNs = 50 * kMs});
    const auto profile = run.profile();
    EXPECT_EQ(profile->devices[0].idleNs, Simulation::kLaunchNs);
    EXPECT_EQ(profile->ledger.within().pausedNs, 900 * kMs - 50 * kUs);
    ASSERT_EQ(profile->findings.size(), 1U) << "only the host code after the pause is known";
    EXPECT_EQ(profile->findings[0].rule, "large-share");
    EXPECT_NEAR(profile->findings[0].costNs, 100 * kMs, 100 * kUs);
}

/// With no fix, a graph with only the thread's own edges would give the recorded duration too. So each run is also
/// replayed with every kernel at a new length, and held against the program run again with those lengths.
TEST(Replay, GivesBackTheRecordedDurationAndThatOfTheSameProgramWithOtherKernels)
{
    const auto program = [](uint64_t seed, int64_t extraNs) {
        Random random(seed);
        Simulation run;
        run.addQueue(run.addDevice());
        // Enough of each hand-over for the replay to learn what is usual.
        for (Index i = 0; i < 200; ++i) {
            run.kernel("k", {.runNs = 100 * kUs + extraNs, .queue = i % 2});
            if (i % 10 >= 8 || i < 100)
                run.finish(i % 2);
        }
        std::vector<Index> events;
        for (int step = 0; step < 60; ++step) {
            const auto queue = static_cast<Index>(random.between(0, 1));
            Simulation::Work work{.runNs = random.between(50, 400) * kUs + extraNs, .queue = queue};
            if (!events.empty() && random.oneIn(3))
                work.events = {events.back()};
            events.push_back(run.eventOf(run.kernel("k", work)));
            run.host(random.between(0, 200) * kUs);
            if (random.oneIn(4))
                run.finish(queue);
        }
        return run.profile();
    };
    for (uint64_t seed = 0; seed < 40; ++seed) {
        const auto slow = program(seed, 300 * kUs);
        const Replay replay(*slow);
        ASSERT_EQ(replay.recordedNs(), slow->runNs()) << seed;
        ASSERT_EQ(replay.savingOf({}), 0);
        Edits fix;
        for (Index i = 0; i < slow->trace.commands.size(); ++i)
            fix.speedUp(i, 300 * kUs);
        ASSERT_NEAR(replay.savingOf(fix), slow->runNs() - program(seed, 0)->runNs(), 100 * kUs) << seed;
    }
}

TEST(Verdict, NoShareExceedsTheWholeAndNoGainItsSource)
{
    for (uint64_t seed = 0; seed < 100; ++seed) {
        const auto profile = randomProgram(seed);
        ASSERT_EQ(Replay(*profile).recordedNs(), profile->runNs()) << seed;
        const auto gainsNs = profile->verdict.gainsNs.value();
        const int64_t workNs = profile->work.lengthNs();
        const int64_t idleNs = workNs - std::max(profile->devices[0].busyNs, profile->devices[1].busyNs);
        ASSERT_LE(std::max(gainsNs[Resource::Host], gainsNs[Resource::Waits]), idleNs) << seed;
        ASSERT_LE(std::max(gainsNs[Resource::Kernels], gainsNs[Resource::Transfers]), workNs) << seed;
        ASSERT_LE(profile->verdict.ledger.untracedNs(), workNs) << seed;
        for (const Finding& finding : profile->findings)
            ASSERT_LE(finding.savingNs.value_or(0), std::min(finding.costNs, profile->runNs())) << seed;
        int64_t ns = profile->trace.startNs;
        for (const Part& part : profile->parts)
            ASSERT_EQ(part.range.startNs, std::exchange(ns, part.range.endNs)) << seed;
        ASSERT_EQ(ns, profile->trace.endNs);
    }
}

TEST(Replay, TakesOutWhatTracingCost)
{
    const auto play = [](int64_t tracerNs, int64_t driverNs) {
        Simulation run;
        for (int i = 0; i < 100; ++i) {
            run.kernel("k", {.launchNs = Simulation::kLaunchNs + driverNs});
            run.finish();
            run.trace.tracerSpans.push_back({run.nowNs(), run.nowNs() + tracerNs, 0});
            run.host(tracerNs);
        }
        run.call("clReleaseContext");
        run.trace.devices[0].profilingCosts[0] =
            ProfilingCost{.roundTripNs = driverNs, .bareGapNs = Simulation::kChainNs};
        return run.profile();
    };
    const auto bare = play(0, 0);
    const auto traced = play(7 * kUs, 9 * kUs);
    EXPECT_NEAR(Replay(*traced).untracedNs(), bare->runNs(), bare->runNs() / 100.0);
    EXPECT_NEAR(*findingOf(*traced, "sync-after-each")->savingNs, *findingOf(*bare, "sync-after-each")->savingNs,
                100 * kUs);
    EXPECT_NE(traced->warnings().at(0).find("--device-timing"), std::string::npos);
    EXPECT_TRUE(bare->warnings().empty());
}

TEST(Replay, TracingTookNoMoreBetweenCallsThanThereWas)
{
    constexpr int64_t kCount = 1000;
    constexpr int64_t kOwnNs = 100;
    constexpr int64_t kBetweenNs = 30;
    Simulation run;
    run.trace.clockReadNs = 25;
    Edits fix;
    for (int i = 0; i < kCount; ++i) {
        fix.remove(run.at(7).call("clCreateKernel", kOwnNs + run.trace.clockReadNs));
        run.host(kBetweenNs);
    }
    run.call("clReleaseContext", 0);
    const auto profile = run.profile();
    EXPECT_EQ(Replay(*profile).savingOf(fix), kCount * kOwnNs);
    EXPECT_EQ(profile->overhead.callsNs, kCount * (run.trace.clockReadNs + kBetweenNs));
}

TEST(Replay, AFixInAWorkerShortensTheThreadThatJoinsIt)
{
    Simulation run;
    run.call("clCreateContext");
    run.onThread(1);
    run.host(kUs);
    Edits fix;
    fix.remove(run.call("clBuildProgram", 10 * kMs));
    run.call("clFlush");
    run.onThread(0);
    run.host(11 * kMs);
    run.call("clReleaseContext");
    EXPECT_EQ(Replay(*run.profile()).savingOf(fix), 10 * kMs);
}

TEST(Verdict, NamesWhatWouldGainMostIfItWereFree)
{
    const auto profileOf = [](int64_t kernelNs, int64_t readNs, int64_t hostNs) {
        Simulation run;
        for (int i = 0; i < 20; ++i) {
            run.kernel("k", {.runNs = kernelNs});
            run.transfer("READ_BUFFER", {.runNs = readNs, .blocking = true});
            run.host(hostNs);
        }
        return run.profile();
    };
    EXPECT_TRUE(has(verdictTextOf(*profileOf(5 * kMs, kUs, kUs)),
                    "Nothing worth fixing was found around the kernels. Their own code was not examined."));
    EXPECT_EQ(profileOf(kUs, 5 * kMs, kUs)->verdict.bound, Verdict::Transfers);
    EXPECT_TRUE(verdictTextOf(*profileOf(kUs, 5 * kMs, kUs)).starts_with("Bound by the transfers"));
    EXPECT_EQ(profileOf(kUs, kUs, 5 * kMs)->verdict.bound, Verdict::Host);
    EXPECT_EQ(profileOf(kUs, kUs, kUs)->verdict.bound, Verdict::Waits);
}

} // namespace
} // namespace gapline::test
