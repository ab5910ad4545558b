// The search for a work-group size, on a scripted device and clock.

#include "collector/lab/kernel/group_tuner.h"
#include "model/report/tuning_report.h"
#include "tests/support/expectations.h"

#include <map>

namespace gapline::test {
namespace {

constexpr int64_t kScriptedSecondNs = 1'000'000'000;

/// The kernel that an edit is held against. It always takes 1,000 ns.
struct SteadyOriginal : LaunchRunner {
    ReplayedKernel built;
    int runCount = 0;

    const ReplayedKernel& kernel() const override { return built; }
    void dropIfTainted() override {}
    int64_t liveCpuNs() const override { return 0; }
    GroupTrial run(const GroupRequest& request, int64_t /*patienceNs*/) override
    {
        ++runCount;
        return {request.group, 1000, Match::Identical};
    }
};

/// Each request takes a second. A size runs for 1,000 ns with the captured output, unless the script has it.
class ScriptedTuning : public testing::Test, public LaunchRunner {
protected:
    /// Gets how often the size has been run before.
    using Script = std::function<GroupTrial(int earlierCount)>;

    static Script taking(int64_t ns, Match match = Match::Identical)
    {
        return [=](int) { return GroupTrial{.ns = ns, .match = match}; };
    }

    static Script hanging()
    {
        return [](int) -> GroupTrial { throw HelperError(HelperError::Cause::TimedOut, "did not finish"); };
    }

    const ReplayedKernel& kernel() const override { return m_kernel; }
    void dropIfTainted() override {}
    int64_t liveCpuNs() const override { return 0; }
    GroupTrial run(const GroupRequest& request, int64_t /*patienceNs*/) override
    {
        m_nowNs += kScriptedSecondNs;
        const uint64_t size = request.group.empty() ? 0 : request.group[0];
        GroupTrial trial = m_scripts.try_emplace(size, taking(1000)).first->second(m_runCounts[size]++);
        trial.group = request.group;
        return trial;
    }

    Tuning tune(int64_t limitSeconds = 1000, LaunchRunner* original = nullptr)
    {
        m_runCounts.clear();
        const Job job;
        TimeLimit limit(
            limitSeconds * kScriptedSecondNs, [this] { return m_nowNs; }, job);
        return GroupTuner(m_launch, *this, limit, m_howObserved).tune(original);
    }

    CapturedLaunch m_launch{
        .kernel = "k", .global = {8}, .group = {1}, .blocks = {{.afterAt = 1}}, .sizes = {{{8}, 3}, {{4}, 1}}};
    ReplayedKernel m_kernel{.largestSides = {8}, .largestGroup = 8};
    std::map<uint64_t, Script> m_scripts; ///< By size, with 0 for the driver's choice.
    std::map<uint64_t, int> m_runCounts;
    std::string m_howObserved;
    int64_t m_nowNs = 0;
};

TEST_F(ScriptedTuning, TheFastestSizeWithTheSameOutputWins)
{
    m_scripts = {{2, taking(500)}, {4, taking(10, Match::Differs)}, {8, hanging()}};
    const Tuning tuning = tune();
    EXPECT_EQ(tuning.best.group, WorkSize{2});
    EXPECT_EQ(tuning.best.ns, 500);
    EXPECT_EQ(tuning.candidates.size(), 5U);
    EXPECT_EQ(std::ranges::count(tuning.candidates, "did not finish", &GroupTrial::problem), 1);
    EXPECT_EQ(describeCondition(tuning), "");
}

TEST_F(ScriptedTuning, LuckInTheSearchASmallGainOrAnUnsteadyOneIsNoGain)
{
    m_scripts = {{2, [](int count) { return taking(count == 0 ? 100 : 1000)(0); }},
                 {4, taking(960)},
                 {8, [](int count) { return taking(count % 2 == 0 ? 500 : 1800)(0); }}};
    const Tuning tuning = tune();
    EXPECT_FALSE(tuning.isImproved());
    EXPECT_TRUE(has(describeOutcome(tuning)[0], "no other that was tried is clearly faster"));
}

TEST_F(ScriptedTuning, TheGainOfASizeIsThatOfThePairsAndNotOfALuckySearch)
{
    m_scripts[4] = [](int earlierCount) {
        return GroupTrial{.ns = earlierCount == 0 ? 400 : 800, .match = Match::Identical};
    };
    const Tuning tuning = tune();
    EXPECT_EQ(tuning.best.group, WorkSize{4});
    EXPECT_EQ(tuning.best.ns, 800);
}

TEST_F(ScriptedTuning, OfEqualSizesTheOneThatFitsMoreLaunchesWins)
{
    m_scripts = {{4, taking(510)}, {8, taking(500)}};
    EXPECT_EQ(tune().best.group, WorkSize{4});
    m_scripts[8] = taking(400);
    Tuning tuning = tune();
    EXPECT_EQ(tuning.best.group, WorkSize{8});
    tuning.launch.sizes = m_launch.sizes;
    EXPECT_TRUE(has(describeCondition(tuning), "the global size 4, which 8 does not divide"));
}

TEST_F(ScriptedTuning, AnOutputThatDiffersOnlyInALaterRunStillCounts)
{
    const Script racing = [](int count) { return taking(500, count == 3 ? Match::Differs : Match::Identical)(0); };
    m_scripts = {{2, racing}};
    EXPECT_FALSE(tune().isImproved());

    m_scripts = {{1, racing}, {2, taking(100)}};
    const Tuning tuning = tune();
    EXPECT_EQ(tuning.obstacle, Tuning::Obstacle::OutputVaries);
    EXPECT_FALSE(tuning.isImproved());
}

TEST_F(ScriptedTuning, EachThingThatTheBestSizeRestsOnIsNamed)
{
    m_howObserved = "it uses local memory";
    m_launch.arguments = {{.kind = CapturedArgument::Kind::Local}};
    m_scripts = {{4, taking(100, Match::WithinTolerance)}};
    const std::string condition = describeCondition(tune());
    for (const char* part : {"it uses local memory", "its local arguments grow", "differences in rounding"})
        EXPECT_TRUE(has(condition, part));
    EXPECT_FALSE(m_runCounts.contains(0)) << "such a kernel is not left to the driver";
}

TEST_F(ScriptedTuning, TheTimeLimitEndsTheSearchAndTwoRoundsCanStillShowALargeGain)
{
    m_scripts = {{1, taking(100'000)}};
    const Tuning tuning = tune(3);
    EXPECT_TRUE(tuning.isCutShort);
    EXPECT_EQ(tuning.untriedCount, 2U);
    EXPECT_EQ(m_runCounts[1], 3);
    EXPECT_TRUE(tuning.isImproved());
}

TEST_F(ScriptedTuning, AnEditIsTimedInPairsAndGetsOneOfTheFourOutcomes)
{
    const Script unsteady = [](int count) { return taking(count % 2 == 0 ? 500 : 1800)(0); };
    for (const auto& [script, outcome] : {std::pair(taking(500), "faster"),
                                          {taking(1000), "no gain"},
                                          {taking(2000), "slower"},
                                          {unsteady, "inconclusive"}}) {
        m_scripts = {{1, script}};
        SteadyOriginal original;
        const Tuning tuning = tune(1000, &original);
        ASSERT_TRUE(tuning.editTiming);
        EXPECT_STREQ(keyOf(tuning.editTiming->speed), outcome);
        EXPECT_EQ(original.runCount, 1 + tuning.editTiming->pairs);
        const std::string verdict = describeOutcome(tuning)[0];
        EXPECT_TRUE(has(verdict, fmt::format("Outcome: {}.", outcome)));
        EXPECT_TRUE(has(verdict, "99% interval"));
        EXPECT_EQ(has(verdict, "times as fast"), tuning.editTiming->speed == Speed::Faster);
        EXPECT_EQ(has(verdict, "vary too much"), tuning.editTiming->speed == Speed::Inconclusive);
    }
}

TEST_F(ScriptedTuning, AnEditThatGoesWrongInALaterRunLosesItsGain)
{
    m_scripts = {{1, [](int count) { return taking(100, count == 3 ? Match::Differs : Match::Identical)(0); }}};
    SteadyOriginal original;
    const Tuning tuning = tune(1000, &original);
    EXPECT_TRUE(describeOutcome(tuning)[0].starts_with("The edited kernel does not match"));
    EXPECT_TRUE(has(jsonReport(tuning), R"("outcome": "changes results")"));
}

TEST_F(ScriptedTuning, ASizeIsNeverTheBestIfThePresentOneCannotBeChecked)
{
    m_scripts = {{1, taking(1000, Match::Unchecked)}, {4, taking(100)}};
    const Tuning tuning = tune();
    EXPECT_FALSE(tuning.isImproved());
    EXPECT_TRUE(describeOutcome(tuning)[0].starts_with("Unchecked: work-groups of 4"));
}

TEST_F(ScriptedTuning, ABaselineThatTakesTooLongNamesTheWayOut)
{
    m_scripts = {{1, hanging()}};
    try {
        tune();
        FAIL() << "there was no error";
    } catch (const Error& error) {
        EXPECT_TRUE(has(error.what(), "raise --time-limit"));
    }
}

} // namespace
} // namespace gapline::test
