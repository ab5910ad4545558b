// A trial speaks for the edit in the source. These apply one remedy at every site, so no finding has to be there.

#include "tests/collector/lab/proof_test.h"

#include "collector/lab/engine/program_runner.h"
#include "collector/lab/trial/trial.h"
#include "collector/lab/trial/trial_run.h"
#include "collector/wire/archive.h"
#include "model/store/trace_loader.h"

namespace gapline::test {
namespace {

class Survey : public ProofTest {
protected:
    /// Every run takes the same time, so any gain would be one that Gapline made up.
    FixTrial tryEverywhere(LiveRemedy remedy, const std::string& habit)
    {
        RecordOptions options;
        options.command = scenario({"tables", habit});
        EXPECT_EQ(record(options.command, {"--force"}).status, 0);
        TrialPlan plan = planTrials(Profile(loadTrace(trace())));
        plan.trials = {{.result = {.fix = titleOf(remedy)}}};
        for (const uint64_t key : plan.siteKeys)
            plan.trials[0].sites.emplace_back(key, bitOf(remedy));
        options.output = m_folder / "tried.gapline";
        options.replaceOutput = true;
        options.calibrates = false;
        options.trial = {.repeat = {.mostPairs = 2, .allowsSideEffects = true}, .shownPlan = archive::pack(plan)};
        const auto retime = [&](RunOutcome& run) {
            run.wholeNs = 400'000'000;
            if (run.board->appliedCount > 0)
                m_lastBoard = {run.board->trustsUploads, run.board->trustsSources, run.board->appliedCount};
        };
        return tryLocally(options, retime)->wait().trials.value().trials.at(0);
    }

    /// Of the last run with the fix.
    struct LastBoard {
        bool trustsUploads;
        bool trustsSources;
        uint64_t appliedCount;
    };
    LastBoard m_lastBoard{};
};

TEST_F(Survey, UploadsThatItFoundNeedlessAreTimedWithoutTheGuard)
{
    const FixTrial trial = tryEverywhere(LiveRemedy::SkipUpload, "plain");
    EXPECT_EQ(trial.outcome, FixTrial::NoGain);
    EXPECT_EQ(trial.whole.value().savedNs, 0);
    EXPECT_EQ(trial.results, FixTrial::Same);
    EXPECT_EQ(trial.condition, "");
    EXPECT_TRUE(m_lastBoard.trustsUploads);
    EXPECT_EQ(m_lastBoard.appliedCount, 38);
}

TEST_F(Survey, DataThatSeldomChangesIsTimedWithTheUploadsThatItNeeds)
{
    const FixTrial trial = tryEverywhere(LiveRemedy::SkipUpload, "rarely");
    EXPECT_EQ(trial.fix, "Upload after changes");
    EXPECT_EQ(trial.results, FixTrial::Same);
    EXPECT_TRUE(
        has(trial.reason, "Uploading once changes the results: the host changed the data before 2 of its 40 uploads"));
    EXPECT_TRUE(m_lastBoard.trustsUploads);
    EXPECT_EQ(m_lastBoard.appliedCount, 36);
}

TEST_F(Survey, ALineThatAlsoUploadsChangingDataGetsACondition)
{
    for (const auto& [habit, condition] : {std::pair("always", "the data had changed, as the trial did 19 times"),
                                           {"device", "a command had changed the buffer"}}) {
        const FixTrial trial = tryEverywhere(LiveRemedy::SkipUpload, habit);
        EXPECT_EQ(trial.results, FixTrial::Same);
        EXPECT_TRUE(has(trial.condition, condition));
        EXPECT_EQ(m_lastBoard.appliedCount, 19);
    }
}

TEST_F(Survey, AWriteWhoseSourceIsRefilledNeedsACopy)
{
    const FixTrial refilled = tryEverywhere(LiveRemedy::StageWrite, "always");
    EXPECT_EQ(refilled.fix, "Write from a copy");
    EXPECT_TRUE(has(refilled.reason, "CL_FALSE alone"));
    EXPECT_TRUE(has(refilled.edit, "Copy the data"));
    EXPECT_EQ(refilled.results, FixTrial::Same);
    EXPECT_FALSE(m_lastBoard.trustsSources);

    const FixTrial constant = tryEverywhere(LiveRemedy::StageWrite, "plain");
    EXPECT_EQ(constant.edit, "");
    EXPECT_EQ(constant.results, FixTrial::Same);
    EXPECT_TRUE(m_lastBoard.trustsSources);
}

} // namespace
} // namespace gapline::test
