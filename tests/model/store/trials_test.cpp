// How the results of experiments replace each other.

#include "model/store/trials.h"
#include "tests/support/expectations.h"

namespace gapline::test {
namespace {

TEST(Trials, ARefutationOutlivesATrialThatAppliedNothing)
{
    FixTrials all{.trials = {{.findings = {"key"}, .outcome = FixTrial::ChangesResults}}};
    all.update({.trials = {{.findings = {"key"}, .outcome = FixTrial::NotTried}}});
    ASSERT_EQ(all.trials.size(), 1U);
    EXPECT_EQ(all.trials[0].outcome, FixTrial::ChangesResults);
}

TEST(Trials, AProofOfAnEditOutlivesLaterTrialsAndGivesWayOnlyToItsOwnRepeat)
{
    FixTrials all;
    all.addEdit({.rule = FixTrial::kEditRule, .fix = "b against a", .outcome = FixTrial::Faster, .runs = 5});
    EXPECT_FALSE(all.hasFixes());

    const FixTrial fix{.rule = "rebuild", .findings = {"key"}, .outcome = FixTrial::Faster, .runs = 7};
    all.update({.trials = {fix}, .combined = fix});
    ASSERT_EQ(all.trials.size(), 2U);
    EXPECT_TRUE(all.hasFixes() && all.combined);

    all.addEdit({.rule = FixTrial::kEditRule, .fix = "c against a", .runs = 5});
    all.addEdit({.rule = FixTrial::kEditRule, .fix = "b against a", .outcome = FixTrial::NoGain, .runs = 10});
    ASSERT_EQ(all.trials.size(), 3U);
    EXPECT_TRUE(has(all.trials.back().reason, "5 pairs, whose outcome was \"faster\""));
}

} // namespace
} // namespace gapline::test
