// What a comparison says of counts, and of fixed and new problems.

#include "model/compare/summary.h"
#include "tests/model/findings/rules_test.h"

namespace gapline::test {
namespace {

using RoundBody = std::function<void(Simulation&, int round)>;

/// Each round launches `step`, and then does the rest.
std::unique_ptr<Profile> loopOf(int rounds, const RoundBody& rest = {}, const Program& setUp = {})
{
    return play([&](Simulation& run) {
        if (setUp)
            setUp(run.at(1));
        repeat(rounds, [&](int round) {
            run.at(10).kernel("step", {});
            if (rest)
                rest(run.at(11), round);
        });
        run.at(20);
    });
}

std::string growthOf(const std::unique_ptr<Profile>& before, const std::unique_ptr<Profile>& after)
{
    const std::vector<std::string> sentences = Comparison(*before, *after).grownCounts;
    return sentences.empty() ? "" : sentences.front();
}

void finishRound(Simulation& run, int /*round*/)
{
    run.finish();
}

RoundBody uploading(int64_t bytes)
{
    return [bytes](Simulation& run, int) { run.transfer("WRITE_BUFFER", {.bytes = bytes}); };
}

TEST(ComparedCounts, AnAddedWaitIsFoundWhateverTheNumberOfRounds)
{
    for (const int rounds : {10, 50, 100, 1000}) {
        EXPECT_EQ(growthOf(loopOf(100), loopOf(rounds, finishRound)),
                  "The waits in a round went from 0 to 1, through clFinish at app.c:11.");
        EXPECT_EQ(growthOf(loopOf(100, finishRound), loopOf(rounds, finishRound)), "");
    }
    const RoundBody finishTwice = [](Simulation& run, int) {
        run.finish();
        run.at(12).finish();
    };
    EXPECT_TRUE(has(growthOf(loopOf(100, finishRound), loopOf(50, finishTwice)), "from 1 to 2"));
}

TEST(ComparedCounts, MoreLaunchesBytesAndLeaksAreFound)
{
    const RoundBody launchAgain = [](Simulation& run, int) { run.kernel("step", {}); };
    EXPECT_TRUE(has(growthOf(loopOf(100), loopOf(100, launchAgain)), "The launches in a round went from 1 to 2"));
    EXPECT_TRUE(has(growthOf(loopOf(100, uploading(1024)), loopOf(100, uploading(2048))), "1.00 KiB to 2.00 KiB"));
    const RoundBody keep = [](Simulation& run, int) { run.buffer(); };
    const RoundBody release = [](Simulation& run, int) { run.release(run.buffer()); };
    EXPECT_TRUE(has(growthOf(loopOf(100, release), loopOf(100, keep)), "never released"));
    EXPECT_EQ(growthOf(loopOf(100, keep), loopOf(100, release)), "");
}

TEST(ComparedCounts, SetUpAndTheUsualFixesPass)
{
    const Program moreSetUp = [](Simulation& run) {
        repeat(8, [&](int) { run.transfer("WRITE_BUFFER", {.memory = {run.buffer()}, .blocking = true}); });
    };
    EXPECT_EQ(growthOf(loopOf(100), loopOf(100, {}, moreSetUp)), "");
    EXPECT_EQ(growthOf(loopOf(100, finishRound), loopOf(100, [](Simulation& run, int) { run.flush(); })), "");
    const RoundBody smallUploads = [](Simulation& run, int) { repeat(16, [&](int i) { uploading(64)(run, i); }); };
    EXPECT_EQ(growthOf(loopOf(100, smallUploads), loopOf(100, uploading(1024))), "");
}

TEST(ComparedCounts, OneLoopMayGrowBesideAnotherThatDoesNot)
{
    const Program warmUp = [](Simulation& run) { repeat(20, [&](int) { run.kernel("warm", {}); }); };
    EXPECT_EQ(growthOf(loopOf(100, finishRound, warmUp), loopOf(300, finishRound, warmUp)), "");
    EXPECT_EQ(growthOf(loopOf(300, finishRound, warmUp), loopOf(100, finishRound, warmUp)), "");
}

TEST(ComparedCounts, PollsSlowRoundsAndAColdCacheMoveNothing)
{
    const auto recording = [](int pollCount, bool isCold) {
        return loopOf(30, [=](Simulation& run, int round) {
            if (round < 6) {
                run.build(round, isCold ? 500 * kMs : kMs);
                repeat(isCold ? 9 : 2, [&](int) { run.call("clGetProgramInfo"), run.call("clGetDeviceInfo"); });
                run.kernel("lazy", {});
            }
            repeat(pollCount, [&](int) { run.flush(), run.call("clGetEventInfo"), run.call("clGetCommandQueueInfo"); });
        });
    };
    EXPECT_EQ(growthOf(recording(1, false), recording(200, true)), "");
    EXPECT_EQ(growthOf(recording(200, true), recording(1, false)), "");
}

TEST(ComparedCounts, WithoutALoopTheWholeRunCounts)
{
    EXPECT_TRUE(has(growthOf(loopOf(2), loopOf(2, uploading(64))), "The uploads in the run went from 0 to 2"));
}

/// Two kernels in each round, each of which may be waited for.
struct TwoWaits {
    bool waitsForFirst = true;
    bool waitsForSecond = true;
    bool usesEvents = false;
    int firstLine = 10;
    int rounds = 200;
    int64_t kernelNs = 10 * kUs;

    std::unique_ptr<Profile> profile() const
    {
        return play([&](Simulation& run) {
            repeat(rounds, [&](int) {
                int line = firstLine;
                for (const auto& [name, waits] : {std::pair("first", waitsForFirst), {"second", waitsForSecond}}) {
                    const Index launch = run.at(line++).kernel(name, {.runNs = kernelNs});
                    if (waits)
                        usesEvents ? run.at(line++).waitFor(launch) : run.at(line++).finish();
                }
            });
            run.at(firstLine + 9);
        });
    }
};

TEST(ComparedProblems, OneThatIsUntouchedIsNeitherFixedNorNew)
{
    const auto before = TwoWaits().profile();
    const auto hidden = TwoWaits{.firstLine = 12, .kernelNs = 20 * kMs}.profile();
    ASSERT_TRUE(hasProblem(*before));
    ASSERT_FALSE(hasProblem(*hidden));
    const auto reworded = TwoWaits{.usesEvents = true, .kernelNs = 20 * kMs}.profile();
    const auto brief = TwoWaits{.rounds = 3}.profile();
    for (const Profile* other : {hidden.get(), reworded.get(), brief.get()})
        EXPECT_TRUE(Comparison(*before, *other).problems.fixed.empty());
    for (const Profile* other : {hidden.get(), reworded.get()})
        EXPECT_TRUE(Comparison(*other, *before).problems.added.empty());
}

TEST(ComparedProblems, OneOfTwoLinesIsOneFixedThoughTheOtherMovesToItsPlace)
{
    const auto both = TwoWaits().profile();
    const auto second = TwoWaits{.waitsForFirst = false, .firstLine = 9}.profile();
    const Comparison fixed(*both, *second);
    ASSERT_EQ(fixed.problems.fixed.size(), 1U);
    EXPECT_EQ(describeFixed(fixed.problems.fixed[0]),
              "clFinish after each kernel, at app.c:11. It remains at app.c:11.");
    EXPECT_TRUE(fixed.problems.added.empty());

    const Comparison added(*TwoWaits{.waitsForSecond = false}.profile(), *both);
    ASSERT_EQ(added.problems.added.size(), 1U);
    EXPECT_EQ(added.problems.added[0].places, std::vector<std::string>{"app.c:13"});
    EXPECT_EQ(added.findings.at(0).rule, "sync-after-each");
}

TEST(ComparedProblems, AFixThatKeepsTheCallsIsSeen)
{
    const auto inGroupsOf = [](int64_t size) {
        return play([=](Simulation& run) {
            repeat(20, [&](int) { run.at(5).kernel("k", {.runNs = kMs, .geometry = {{1 << 20}, {size}}}); });
        });
    };
    EXPECT_EQ(Comparison(*inGroupsOf(1), *inGroupsOf(256)).problems.fixed.at(0).rule, "work-size");
    EXPECT_TRUE(has(growthOf(inGroupsOf(256), inGroupsOf(1)), "work-groups of 1"));
}

} // namespace
} // namespace gapline::test
