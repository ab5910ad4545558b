// What a comparison says of times and of failed runs.

#include "model/compare/comparison.h"
#include "tests/model/findings/rules_test.h"

namespace gapline::test {
namespace {

/// A program that loads, builds, prepares and then loops.
struct TimedJob {
    int64_t loadingNs = 10 * kMs;
    int64_t buildNs = 50 * kMs;
    int64_t preparingNs = 0;
    int64_t firstLaunchNs = Simulation::kLaunchNs;
    int rounds = 100;
    int64_t kernelNs = kMs;
    int64_t items = 4096;
    const char* kernel = "step";
    int64_t exitingNs = kMs;
    double load = 0;
    bool waits = true;
    Program alter = [](Simulation&) {};

    std::unique_ptr<Profile> play() const
    {
        Simulation run;
        run.host(loadingNs);
        run.build(1, buildNs);
        run.host(preparingNs);
        repeat(rounds, [&](int i) {
            const int64_t launchNs = i == 0 ? firstLaunchNs : Simulation::kLaunchNs;
            run.at(1).kernel(kernel, {.runNs = kernelNs, .geometry = {{items}, {64}}, .launchNs = launchNs});
        });
        if (waits)
            run.at(2).finish();
        alter(run);
        run.trace.launchToExit = {0, run.nowNs() + exitingNs};
        run.trace.otherLoadShare = load;
        return run.profile();
    }
};

Comparison compareTo(const TimedJob& after, const TimedJob& before = {})
{
    return {*before.play(), *after.play()};
}

TEST(ComparedTimes, LeadWithTheRoundAndGiveTheWholeRunToo)
{
    const Comparison comparison = compareTo({.kernelNs = 400 * kUs});
    EXPECT_EQ(comparison.headline,
              "Faster in this pair of runs: one round of the loop went from 1.00 ms to 402 µs (-60%).");
    EXPECT_TRUE(has(comparison.details, "The whole run went from 111 ms to 51.2 ms"));
    EXPECT_EQ(compareTo({}).outcome, Comparison::NoChange);
}

TEST(ComparedTimes, TimeBeforeTheFirstCallOrAfterTheLastMakesTheRunSlower)
{
    for (const auto& [after, where] : {std::pair(TimedJob{.loadingNs = 410 * kMs}, "before the first call"),
                                       {TimedJob{.exitingNs = 400 * kMs}, "after the last command"}}) {
        const Comparison comparison = compareTo(after);
        EXPECT_EQ(comparison.outcome, Comparison::Slower);
        EXPECT_TRUE(has(comparison.details, where));
        EXPECT_TRUE(comparison.findSlowerBy(25));
    }
    EXPECT_TRUE(compareTo({.loadingNs = 12'000 * kMs}, {.loadingNs = 10'000 * kMs}).findSlowerBy(15));
    EXPECT_EQ(compareTo({.loadingNs = 30 * kMs}).outcome, Comparison::NoChange);
}

TEST(ComparedTimes, WorkThatMovedToTheHostDoesNotHideThatTheRunIsSlower)
{
    const Comparison comparison = compareTo({.preparingNs = 400 * kMs, .kernelNs = 200 * kUs});
    EXPECT_TRUE(comparison.headline.starts_with("Slower in this pair of runs: the whole run")) << comparison.headline;
    EXPECT_TRUE(has(comparison.details, "One round of the loop went from 1.00 ms to 202 µs"));
    EXPECT_TRUE(comparison.findSlowerBy(25));
    EXPECT_EQ(compareTo({.preparingNs = 85 * kMs, .kernelNs = 200 * kUs}).outcome, Comparison::FasterInPart);
}

TEST(ComparedTimes, ARunWithoutItsLaunchTimeIsComparedByItsCalls)
{
    const auto older = TimedJob().play();
    older->trace.launchToExit.reset();
    const Comparison comparison(*older, *TimedJob{.loadingNs = 900 * kMs}.play());
    EXPECT_FALSE(comparison.coversProcess);
    EXPECT_EQ(comparison.run.deltaNs(), 0);
}

TEST(ComparedTimes, AColdCompileIsShownApartAndHidesNothing)
{
    const TimedJob cold{.buildNs = 1500 * kMs, .firstLaunchNs = 300 * kMs};
    for (const Comparison& comparison : {compareTo(cold), compareTo({}, cold)}) {
        EXPECT_EQ(comparison.outcome, Comparison::NoChange);
        EXPECT_NEAR(ratio(comparison.compiles.longerNs(), 1800 * kMs), 1, 0.01);
        EXPECT_TRUE(has(comparison.details, "With them, the run went"));
        EXPECT_FALSE(comparison.findSlowerBy(5));
        EXPECT_TRUE(comparison.problems.fixed.empty() && comparison.problems.added.empty());
    }
    EXPECT_TRUE(compareTo({.kernelNs = 2 * kMs}, cold).findSlowerBy(50));
}

TEST(ComparedTimes, BuildingTheSameCodeAgainIsNoOneTimeCompile)
{
    const Comparison comparison =
        compareTo({.alter = [](Simulation& run) { repeat(4, [&](int) { run.build(1, 50 * kMs); }); }});
    EXPECT_EQ(comparison.compiles.deltaNs(), 0);
    EXPECT_EQ(comparison.outcome, Comparison::Slower);
}

TEST(ComparedTimes, LessWorkIsNotCalledFaster)
{
    const Comparison shorter = compareTo({.rounds = 20});
    EXPECT_EQ(shorter.outcome, Comparison::LessWork);
    EXPECT_TRUE(has(shorter.details, "makes fewer rounds: it launches step 20 times, and the earlier one 100 times"));
    EXPECT_EQ(compareTo({.kernelNs = 250 * kUs, .items = 1024}).outcome, Comparison::LessWork);

    const Program check = [](Simulation& run) {
        run.kernel("check", {.runNs = 200 * kMs});
        run.finish();
    };
    const Comparison unchecked = compareTo({}, {.alter = check});
    EXPECT_EQ(unchecked.outcome, Comparison::LessWork);
    EXPECT_TRUE(has(unchecked.details, "Only the earlier run launches check."));
}

TEST(ComparedTimes, AFasterRoundOrAReplacedKernelIsAGain)
{
    EXPECT_EQ(compareTo({.rounds = 50, .kernelNs = 500 * kUs}).outcome, Comparison::Faster);
    EXPECT_EQ(compareTo({.kernelNs = 250 * kUs, .items = 1024, .kernel = "step4"}).outcome, Comparison::Faster);
    EXPECT_EQ(compareTo({.rounds = 20, .kernel = "step4"}).outcome, Comparison::LessWork);

    const Comparison batched = compareTo({.rounds = 10, .kernelNs = 5 * kMs, .items = 40'960});
    EXPECT_EQ(batched.outcome, Comparison::Faster);
    EXPECT_FALSE(batched.findSlowerBy(0));
    EXPECT_TRUE(batched.grownCounts.empty());
}

TEST(ComparedTimes, AMeanRoundIsNotSetAgainstAMedian)
{
    const auto play = [](int64_t longNs) {
        Simulation run;
        repeat(200, [&](int i) {
            run.at(1).kernel("step", {.runNs = i % 10 == 5 ? longNs : kMs});
            run.at(2).finish();
        });
        return run.profile();
    };
    const Comparison comparison(*play(31 * kMs), *play(11 * kMs));
    EXPECT_TRUE(has(comparison.headline, "from 4.0"));
    EXPECT_TRUE(has(comparison.headline, "to 2.0"));
}

TEST(ComparedTimes, FewerRoundsDoNotHideSlowerOnes)
{
    const Comparison comparison = compareTo({.rounds = 20, .kernelNs = 2 * kMs});
    EXPECT_EQ(comparison.outcome, Comparison::Mixed);
    EXPECT_TRUE(comparison.findSlowerBy(50));
}

TEST(ComparedTimes, AnotherDeviceOrLoadIsNamedInTheHeadline)
{
    const Comparison busier = compareTo({.kernelNs = 2 * kMs, .load = 0.6});
    EXPECT_TRUE(has(busier.headline, "on a busier machine"));
    EXPECT_TRUE(has(busier.warnings.at(0), "0% of the cores in the earlier run, and 60% in the later"));

    const Comparison moved =
        compareTo({.kernelNs = 100 * kUs, .alter = [](Simulation& run) { run.trace.devices[0].name = "Big GPU"; }});
    EXPECT_TRUE(has(moved.headline, "on another device"));
    EXPECT_TRUE(has(compareTo({.kernel = "other"}).warnings.at(0), "no kernel in common"));
    EXPECT_TRUE(compareTo({}).warnings.empty());
}

TEST(ComparedTimes, APausedRecordingIsNotSaidToMakeFewerRounds)
{
    const Program pause = [](Simulation& run) { run.trace.pauses = {{run.nowNs(), run.nowNs() + 80 * kMs}}; };
    const Comparison comparison = compareTo({.rounds = 20, .exitingNs = 80 * kMs, .alter = pause});
    EXPECT_FALSE(comparison.coversProcess);
    EXPECT_NE(comparison.outcome, Comparison::Faster);
    EXPECT_TRUE(comparison.workload.sentences.empty());
    EXPECT_TRUE(has(comparison.warnings.at(0), "The later trace has pauses"));
}

TEST(ComparedTimes, ARunThatLeavesItsWorkUndoneHasFailed)
{
    const Program failsBuild = [](Simulation& run) { run.trace.calls[run.call("clBuildProgram")].error = -11; };
    const Program failsArgument = [](Simulation& run) { run.trace.calls[run.call("clSetKernelArg")].error = -51; };
    const Program failsCommand = [](Simulation& run) { run.trace.commands.back().state = CommandState::Failed; };
    const Program exitsEarly = [](Simulation& run) {
        for (Command& command : std::span(run.trace.commands).subspan(1)) {
            command.ns.fill(kNoTime);
            command.state = CommandState::Unfinished;
        }
    };
    for (const TimedJob& after :
         {TimedJob{.alter = failsBuild}, TimedJob{.alter = failsArgument}, TimedJob{.alter = failsCommand},
          TimedJob{.rounds = 0}, TimedJob{.waits = false, .alter = exitsEarly}}) {
        const Comparison comparison = compareTo(after);
        EXPECT_TRUE(comparison.hasFailed()) << comparison.headline;
        EXPECT_FALSE(comparison.grownCounts.empty());
        EXPECT_FALSE(compareTo(after, after).failure);
    }
    // How far the device gets before such an exit is chance.
    EXPECT_FALSE(compareTo({.waits = false, .alter = exitsEarly}, {.waits = false}).failure);
}

TEST(Outcome, TwoSlicesAreJudgedByTheirRoundsAndNotByTheirLengths)
{
    const Program cut = [](Simulation& run) { run.trace.pauses = {{run.nowNs() + 1, run.nowNs() + 100 * kMs}}; };
    const TimedJob brief{.alter = cut};
    const Comparison longer = compareTo({.rounds = 300, .alter = cut}, brief);
    EXPECT_EQ(longer.outcome, Comparison::NoChange);
    EXPECT_EQ(longer.findSlowerBy(10), nullptr);
    EXPECT_EQ(compareTo({.rounds = 30, .kernelNs = 2 * kMs, .alter = cut}, brief).outcome, Comparison::Slower);
}

} // namespace
} // namespace gapline::test
