// The verdict and the parts, on programs whose true answer is known.

#include "model/compare/comparison.h"
#include "tests/model/findings/rules_test.h"

namespace gapline::test {
namespace {

void finishAfterEach(Simulation& run, int count)
{
    repeat(count, [&](int) { run.at(1).kernel("k", {}), run.at(2).finish(); });
}

TEST(Verdict, AThreadCanWaitWithoutAWaitingCall)
{
    for (const bool polls : {true, false}) {
        const auto profile = play([&](Simulation& run) {
            repeat(20, [&](int) {
                const Index command = run.kernel("k", {.runNs = 2 * kMs});
                const Index event = run.eventOf(command);
                run.call(polls ? "clGetEventInfo" : "clSetEventCallback", kUs, event);
                // Long enough for the device not to be saturated, which would settle it.
                run.host(run.trace.commands[command].ns[End] + 500 * kUs - run.nowNs());
                if (polls)
                    run.call("clGetEventInfo", kUs, event);
            });
        });
        EXPECT_EQ(profile->verdict.bound, Verdict::Kernels) << polls;
    }
}

TEST(Verdict, AnEnqueueThatWaitsForRoomInTheQueueIsNoWorkOfTheHost)
{
    const auto profile = play([](Simulation& run) {
        repeat(300, [&](int i) {
            run.kernel("k", {.runNs = kMs});
            const int64_t heldNs = i >= 64 ? kMs - 10 * kUs : 0;
            run.trace.calls.back().endNs += heldNs;
            run.host(heldNs);
        });
        run.finish();
    });
    EXPECT_GT(profile->verdict.gainsNs.value()[Resource::Kernels], 280 * kMs);
}

TEST(Verdict, ThreadsThatTakeTurnsAreBoundByTheirKernels)
{
    const auto profile = play([](Simulation& run) {
        repeat(24, [&](int i) {
            const int64_t ns = run.nowNs();
            run.onThread(static_cast<Index>(i % 4));
            run.host(ns + 500 * kUs - run.nowNs());
            run.kernel("k", {.runNs = 2 * kMs});
            run.finish();
        });
    });
    EXPECT_EQ(profile->verdict.bound, Verdict::Kernels);
}

TEST(Verdict, AThreadThatOnlyAsksChangesNothing)
{
    const auto program = [](Simulation& run, bool hasMonitor) {
        run.onThread(1);
        run.onThread(0);
        finishAfterEach(run, 500);
        run.onThread(1);
        repeat(hasMonitor ? 12 : 0, [&](int) { run.host(2 * kMs), run.call("clGetDeviceInfo"); });
        run.onThread(0);
    };
    const auto watched = play([&](Simulation& run) { program(run, true); });
    EXPECT_EQ(watched->verdict.bound, Verdict::Waits);
    EXPECT_EQ(watched->findings.at(0).savingNs,
              fires("sync-after-each", [&](Simulation& run) { program(run, false); }).savingNs);
}

/// A loop of 42 ms, beside a thread that reads a few bytes every 4 ms, so many times.
std::unique_ptr<Profile> loopBesideReader(int readCount)
{
    return play([&](Simulation& run) {
        const Index side = run.addQueue();
        run.onThread(1);
        repeat(readCount, [&](int) {
            run.host(4 * kMs);
            run.at(9).transfer("READ_BUFFER", {.queue = side, .blocking = true});
        });
        run.onThread(0);
        repeat(1000, [&](int) { run.at(1).kernel("k", {}), run.at(2).finish(); });
    });
}

TEST(Verdict, AMonitorThatStopsWithTheWorkHoldsNothingUp)
{
    const auto alone = loopBesideReader(0);
    const auto watched = loopBesideReader(11);
    const int64_t savingNs = alone->findings.at(0).savingNs.value();
    EXPECT_NEAR(watched->findings.at(0).savingNs.value_or(0), savingNs, savingNs / 50.0);
    EXPECT_EQ(std::ranges::count(watched->parts, Part::Steady, &Part::kind), 1);

    // One that goes on for long has rounds of its own to do, and no fix of the loop makes the run shorter.
    EXPECT_FALSE(findingOf(*loopBesideReader(30), "sync-after-each"));
}

TEST(Verdict, NothingIsKnownOfAWaitThatNeverReturned)
{
    Simulation run;
    finishAfterEach(run, 500);
    run.at(7).finish();
    run.trace.calls.back().isOpen = true;
    run.trace.calls.back().endNs += 400 * kMs;
    run.host(400 * kMs);
    const auto profile = run.profile();
    EXPECT_EQ(profile->verdictOf(profile->parts.back()).bound, Verdict::Unknown);
    EXPECT_EQ(findingOf(*profile, "large-share")->title, "clFinish had not returned when the trace ended");
}

TEST(Verdict, AWaitThatEndsBeforeItsKernelByAWrongClockStillWaitsForIt)
{
    Simulation run;
    run.transfer("WRITE_BUFFER", {});
    Command& kernel = run.trace.commands[run.kernel("k", {.runNs = 20 * kMs})];
    run.finish();
    kernel.ns[Start] += 2 * kMs;
    kernel.ns[End] += 2 * kMs;
    run.call("clGetDeviceInfo", 5 * kMs);
    EXPECT_EQ(run.profile()->verdict.bound, Verdict::Kernels);
}

TEST(Verdict, AFailedOrUntimedCommandHidesNoLaterGap)
{
    for (const CommandState state : {CommandState::Failed, CommandState::Untimed}) {
        const auto profile = play([&](Simulation& run) {
            const Index side = run.addQueue();
            Command& lost = run.trace.commands[run.kernel("lost", {.queue = side})];
            run.finish(side);
            lost.ns = {kNoTime, kNoTime, kNoTime, kNoTime};
            lost.state = state;
            repeat(100, [&](int) { run.kernel("k", {}), run.finish(), run.host(2 * kMs); });
        });
        EXPECT_EQ(profile->devices[0].untimedNs, 0);
        EXPECT_EQ(profile->findings.at(0).rule, "host-starves-device");
    }
}

TEST(Verdict, ACommandThatGotIntoItsQueueFirstDependsOnNoLaterOne)
{
    const auto profile = play([](Simulation& run) {
        const Index first = run.kernel("a", {.launchNs = 100 * kUs});
        const Index second = run.kernel("b", {});
        run.trace.commands[second].ns[Start] = run.trace.commands[first].ns[Start] - 50 * kUs;
        run.trace.commands[second].ns[End] = run.trace.commands[first].ns[Start] - 40 * kUs;
    });
    EXPECT_EQ(profile->devices[0].idleByCause[Cause::Dependency], 0);
}

std::unique_ptr<Profile> solver(int rounds, int64_t kernelNs)
{
    return play([&](Simulation& run) {
        run.call("clCreateContext", 2000 * kMs);
        run.at(1).transfer("WRITE_BUFFER", {.blocking = true});
        repeat(rounds, [&](int i) {
            run.at(2).kernel("step", {.runNs = kernelNs, .launchNs = i == 0 ? 50 * kMs : Simulation::kLaunchNs});
            run.at(3).finish();
            repeat(2, [&](int) { run.at(4).kernel("dot", {}), run.at(5).finish(); });
        });
        run.at(6).transfer("READ_BUFFER", {.blocking = true});
        run.host(500 * kMs);
    });
}

TEST(Parts, AShortLoopIsFoundAndJudgedOnItsOwnTerms)
{
    const auto profile = solver(200, 10 * kUs);
    std::string parts;
    for (const Part& part : profile->parts)
        parts += fmt::format("{} {}; ", keyOf(part.kind), part.rounds);
    EXPECT_EQ(parts, "start-up 0; warm-up 1; steady 199; tail 0; ");
    EXPECT_NEAR(profile->parts.at(2).roundNs, 121 * kUs, 2 * kUs);
    const Part& steady = profile->parts.at(2);
    EXPECT_NEAR(steady.typicalRound.lengthNs(), steady.roundNs, static_cast<double>(steady.roundNs) / 100);
    EXPECT_EQ(steady.typicalRound.within(steady.range), steady.typicalRound);
    EXPECT_EQ(profile->partVerdicts.at(2).bound, Verdict::Waits);
    EXPECT_EQ(profile->partVerdicts.at(3).bound, Verdict::Host);

    const Finding& waits = profile->findings.at(0);
    EXPECT_EQ(waits.rule, "sync-after-each");
    EXPECT_EQ(waits.part, Part::Steady);
    EXPECT_EQ(waits.sites.size(), 2U) << "the waits of one loop are one finding";

    const Analysis start(*profile, rangeOfPart(*profile, "start-up"));
    EXPECT_EQ(start.verdict.bound, Verdict::Host);
    EXPECT_EQ(start.findings.at(0).rule, "large-share");
    EXPECT_TRUE(start.totals.kernels.empty());
    EXPECT_EQ(Analysis(*profile, rangeOfPart(*profile, "steady")).findings.at(0).count, 3 * 199);
}

TEST(Parts, AProgramWithoutALoopHasNoSteadyPart)
{
    const auto profile = play([](Simulation& run) { run.kernel("a", {}), run.kernel("b", {}); });
    EXPECT_THROW(rangeOfPart(*profile, "steady"), Error);
    EXPECT_EQ(titleOf(profile->parts.at(0)), "commands without a loop");
}

TEST(Parts, TheTimeBetweenTwoLoopsIsNotCalledAStartUp)
{
    const auto profile = play([](Simulation& run) {
        run.build(1, kMs);
        for (const int line : {1, 2}) {
            repeat(20, [&](int) { run.at(line).kernel("k", {.runNs = kMs}), run.finish(); });
            run.host(100 * kMs);
        }
    });
    std::string labels;
    for (const Part& part : profile->parts)
        labels += fmt::format("{}; ", labelOf(part));
    EXPECT_EQ(labels, "start-up; steady; between loops; steady; tail; ");
}

TEST(Comparison, SetsLoopsOfDifferentLengthsSideBySideByTheRound)
{
    const Comparison comparison(*solver(200, 10 * kUs), *solver(100, 131 * kUs));
    ASSERT_EQ(comparison.rounds.size(), 1U);
    EXPECT_EQ(comparison.rounds[0].describe(), "+100%");
}

TEST(Comparison, OneLargeOutlierIsNotNoise)
{
    const auto withOutlier = [](int64_t ns) {
        return play(
            [&](Simulation& run) { repeat(20, [&](int i) { run.kernel("k", {.runNs = i == 10 ? ns : kMs}); }); });
    };
    EXPECT_FALSE(Comparison(*withOutlier(kMs), *withOutlier(400 * kMs)).kernels.at(0).isNoise);
}

} // namespace
} // namespace gapline::test
