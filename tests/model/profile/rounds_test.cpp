// Rounds as a distribution, on runs whose every time is known.

#include "model/report/report.h"
#include "tests/model/profile/sampled_runs.h"

namespace gapline::test {
namespace {

/// Of a loop of 200 rounds, in which round 151 does this and not its usual work.
std::string causeOfOddRound(const Program& odd)
{
    const auto profile =
        analyse([&](Simulation& run) { repeat(200, [&](int i) { i == 150 ? odd(run) : serveOne(run); }); });
    EXPECT_EQ(loopOf(*profile).spread.slowest.number, 151);
    EXPECT_EQ(loopOf(*profile).spread.slowCount, 1);
    return causeOfSlowest(*profile);
}

TEST(Rounds, HaveAMedianA99thPercentileAndASlowest)
{
    const auto profile = analyse([](Simulation& run) {
        repeat(1000, [&](int i) { serveOne(run, {.runNs = i == 500 ? 50 * kMs : i % 50 == 20 ? 9 * kMs : kMs}); });
    });
    const RoundSpread& spread = loopOf(*profile).spread;
    EXPECT_NEAR(spread.medianNs, kMs, 100 * kUs);
    EXPECT_NEAR(spread.p99Ns.value_or(0), 9 * kMs, 100 * kUs);
    EXPECT_NEAR(spread.slowest.range.lengthNs(), 50 * kMs, 100 * kUs);
    EXPECT_EQ(spread.slowCount, 21);
    EXPECT_TRUE(has(textReport(*profile, Markup::Markdown, false), "Round 501, at "));
    EXPECT_TRUE(has(jsonReport(*profile), fmt::format("\"p99_ns\": {},", spread.p99Ns.value_or(0))));
}

TEST(Rounds, AnEvenLoopOfFewHasOneLineAndNoPercentile)
{
    const auto profile = analyse([](Simulation& run) { repeat(30, [&](int) { serveOne(run); }); });
    EXPECT_EQ(loopOf(*profile).spread.p99Ns, std::nullopt);
    EXPECT_TRUE(profile->slowRoundsOf(loopOf(*profile)).rounds.empty());
    EXPECT_FALSE(has(describeSpread(*profile, loopOf(*profile)), "percentile"));
}

TEST(Rounds, ASlowKernelIsHeldAgainstItsTypicalLaunch)
{
    const auto causeWith = [](const Simulation::Work& work) {
        return causeOfOddRound([&](Simulation& run) { serveOne(run, work); });
    };
    EXPECT_TRUE(has(causeWith({.runNs = 40 * kMs, .geometry = {{65536}, {64}}}),
                    "took 40.0 ms against 4.00 ms, over 65536 in groups of 64 against 4096 in groups of 64."));
    EXPECT_TRUE(has(causeWith({.runNs = 40 * kMs, .scalarsHash = 7}), "other scalar arguments"));
    EXPECT_TRUE(has(causeWith({.runNs = 40 * kMs}), "why is not known"));
}

TEST(Rounds, MoreCommandsAreCounted)
{
    EXPECT_TRUE(has(causeOfOddRound([](Simulation& run) {
                        run.at(1).transfer("WRITE_BUFFER", {});
                        repeat(3, [&](int) { run.at(2).kernel("work", {.runNs = 4 * kMs}); });
                        run.at(3).transfer("READ_BUFFER", {.blocking = true});
                    }),
                    "came 3 times against once, and took 12.0 ms against 4.00 ms"));
}

TEST(Rounds, ACallThatOnlyTheSlowOneMakesIsNamed)
{
    const std::string cause = causeOfOddRound([](Simulation& run) {
        serveOne(run);
        run.at(9).build(1, 80 * kMs);
    });
    EXPECT_TRUE(cause.starts_with("clBuildProgram at ")) << cause;
    EXPECT_TRUE(has(cause, ":9, which a typical round does not have, took 80.0 ms."));
}

TEST(Rounds, AnEnqueueOfAHostThatRunsAheadIsNotNew)
{
    const auto profile = analyse([](Simulation& run) {
        // The rounds that pass during the stall are shorter, so that none of them is typical.
        repeat(10, [&](int) { run.at(1).kernel("work", {.runNs = 800 * kUs}); });
        run.at(1).kernel("work", {.runNs = kMs, .callNs = 90 * kMs});
        repeat(90, [&](int) { run.at(1).kernel("work", {.runNs = kMs}); });
        run.finish();
    });
    EXPECT_TRUE(has(causeOfSlowest(*profile), "typically holds nothing up")) << causeOfSlowest(*profile);
}

TEST(Rounds, HostCodeGetsItsLineAndItsWaitForACore)
{
    EXPECT_TRUE(has(causeOfOddRound([](Simulation& run) {
                        serveOne(run);
                        stayFor(run, 30 * kMs, {"save"});
                    }),
                    "more in save at save.c:1"));
    const std::string cause = causeOfOddRound([](Simulation& run) {
        serveOne(run);
        stayFor(run, 30 * kMs, {"save"});
        for (Sample& sample : run.trace.samples.byThread[0])
            std::swap(sample.runningNs, sample.runnableNs);
    });
    EXPECT_TRUE(has(cause, "waited for a core for about 30.0 ms"));
    EXPECT_FALSE(has(cause, "save"));
}

TEST(Rounds, TheCauseIsNotKnownWhereTheCommandsWereNotTimed)
{
    const auto profile = analyse([](Simulation& run) {
        repeat(200, [&](int i) {
            serveOne(run, {.runNs = i == 150 ? 40 * kMs : 4 * kMs});
            for (Command& command : std::span(run.trace.commands).last(i == 150 ? 3 : 0)) {
                command.ns.fill(kNoTime);
                command.state = CommandState::Untimed;
            }
        });
        run.trace.isAutoTimed = true;
    });
    EXPECT_TRUE(has(causeOfSlowest(*profile), "is not known, since commands were not timed"));
    EXPECT_FALSE(has(causeOfSlowest(*profile), "kernel"));
}

TEST(Rounds, ThePassesOfATransformAndItsInverseAreOneRound)
{
    const auto profile = analyse([](Simulation& run) {
        repeat(100, [&](int) {
            for (const int line : {1, 2})
                repeat(3, [&](int pass) { run.at(line).kernel("fft", {.runNs = (pass + 1) * kMs}); });
        });
        run.finish();
    });
    EXPECT_EQ(loopOf(*profile).rounds, 100);
    EXPECT_EQ(loopOf(*profile).spread.slowCount, 0);
}

TEST(Rounds, InnerLoopsThatTakeTurnsAreOneRoundWhateverTheirLengths)
{
    for (const auto& [least, isRead] : {std::pair(2, false), {2, true}, {30, false}, {30, true}}) {
        const auto profile = analyse([least = least, isRead = isRead](Simulation& run) {
            repeat(60, [&](int i) {
                repeat(least + i % 7, [&](int) { run.at(1).kernel("smooth", {.runNs = kMs}); });
                repeat(least + i % 11, [&](int) { run.at(2).kernel("correct", {.runNs = kMs}); });
                if (isRead)
                    run.at(3).transfer("READ_BUFFER", {.blocking = true});
            });
            run.finish();
        });
        EXPECT_EQ(loopOf(*profile).rounds, 60) << least << ' ' << isRead;
    }
}

TEST(Rounds, InnerLoopsOfSeveralCommandsAreOneRoundToo)
{
    for (const auto& [trainCount, testCount] : {std::pair(20, 10), {16, 4}, {5, 3}, {10, 10}, {40, 7}, {4, 30}}) {
        const auto profile = analyse([trainCount = trainCount, testCount = testCount](Simulation& run) {
            repeat(12, [&](int) {
                for (const auto& [line, count] : {std::pair(10, trainCount), {20, testCount}}) {
                    repeat(count, [&, line = line](int) {
                        run.at(line).kernel("step", {.runNs = kMs});
                        run.at(line + 1).transfer("READ_BUFFER", {.blocking = true});
                    });
                }
            });
        });
        SCOPED_TRACE(fmt::format("{} and {}", trainCount, testCount));
        EXPECT_EQ(loopOf(*profile).rounds, 12);
        EXPECT_EQ(loopOf(*profile).spread.slowCount, 0);
    }
}

TEST(Rounds, AFewOuterRoundsAreFoundThoughTheirInnerLoopsVary)
{
    const auto profile = analyse([](Simulation& run) {
        repeat(12, [&](int i) {
            for (const auto& [line, count] : {std::pair(10, 10 + i * 7 % 20), {20, 5 + i * 3 % 10}}) {
                repeat(count, [&, line = line](int) {
                    run.at(line).kernel("step", {.runNs = kMs});
                    run.at(line + 1).transfer("READ_BUFFER", {.blocking = true});
                });
            }
        });
    });
    EXPECT_EQ(loopOf(*profile).rounds, 12);
}

TEST(Rounds, ABranchThatIsTakenForAWhileOpensNoRound)
{
    const auto profile = analyse([](Simulation& run) {
        repeat(200, [&](int i) {
            run.at(1).transfer("WRITE_BUFFER", {.blocking = true});
            run.at(i % 20 < 15 ? 2 : 3).kernel("step", {.runNs = kMs});
            run.at(4).transfer("READ_BUFFER", {.blocking = true});
        });
    });
    EXPECT_EQ(loopOf(*profile).rounds, 200);
}

TEST(Rounds, AShortLoopNowAndThenIsAStepOfTheLongOne)
{
    const auto profile = analyse([](Simulation& run) {
        repeat(1000, [&](int i) {
            run.at(1).kernel("step", {.runNs = kMs});
            run.at(2).finish();
            repeat(i % 100 == 50 ? 3 : 0, [&](int) { run.at(3).transfer("READ_BUFFER", {.blocking = true}); });
        });
    });
    EXPECT_EQ(loopOf(*profile).rounds, 1000);
}

TEST(Rounds, OfThreadsSideBySideAreNotExplained)
{
    const auto profile = analyse([](Simulation& run) {
        repeat(60, [&](int i) {
            run.onThread(static_cast<Index>(i % 2));
            serveOne(run, {.runNs = i == 30 ? 40 * kMs : kMs});
        });
    });
    EXPECT_GT(loopOf(*profile).spread.slowest.range.lengthNs(), 39 * kMs);
    EXPECT_TRUE(profile->slowRoundsOf(loopOf(*profile)).rounds.empty());
}

} // namespace
} // namespace gapline::test
