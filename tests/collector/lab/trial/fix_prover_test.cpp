// The verdicts of gapline try, on scripted runs.

#include "collector/lab/trial/fix_prover.h"
#include "tests/support/expectations.h"

namespace gapline::test {
namespace {

/// Site n has the key n. A run takes 1,000 µs, of which its loop takes 800, unless a fix's script changes that.
class ScriptedExperiment : public testing::Test {
protected:
    using Script = std::function<void(RunOutcome&)>;

    static Script saving(int64_t loopNs, int64_t wholeNs)
    {
        return [=](RunOutcome& run) {
            run.wholeNs -= wholeNs;
            for (TrialBoard::Loop& loop : run.board->loops)
                loop.endNs -= loopNs;
        };
    }

    Trial& addFix(Script script)
    {
        const auto site = static_cast<Index>(m_scripts.size());
        m_scripts.push_back(std::move(script));
        m_keys.push_back(site);
        return m_trials.emplace_back(Trial{.result = {.sites = {std::to_string(site)}},
                                           .sites = {{site, bitOf(LiveRemedy::DropWait)}},
                                           .loop = CommandNumbers(10 + site, 20 + site)});
    }

    RunOutcome runWith(Purpose purpose, const std::string& /*step*/, std::unique_ptr<TrialBoard> board)
    {
        RunOutcome run{.wholeNs = 1'000'000, .board = std::move(board)};
        run.board->checksResults = purpose != Purpose::Time;
        run.board->readCount = run.board->hashedCount = 1;
        m_everyRun(run);
        for (TrialBoard::Loop& loop : run.board->loops) {
            loop.startNs = 1;
            loop.endNs = 800'001;
        }
        for (const TrialBoard::Site& site : std::span(run.board->sites).first(run.board->siteCount)) {
            if (site.remedies != 0) {
                run.board->appliedCount += 100;
                m_scripts[site.key](run);
            }
        }
        m_lastLoop = {run.board->loops[0].first, run.board->loops[0].last};
        run.results = RunResults(run.exitStatus, *run.board);
        run.results.files.emplace();
        return run;
    }

    std::optional<Trial> tryAll()
    {
        return FixProver(std::bind_front(&ScriptedExperiment::runWith, this), m_keys).prove(m_trials, 20);
    }

    const FixTrial& result(size_t index) const { return m_trials.at(index).result; }

    std::vector<Script> m_scripts;
    Script m_everyRun = [](RunOutcome&) {};
    std::vector<uint64_t> m_keys;
    std::vector<Trial> m_trials;
    std::pair<uint64_t, uint64_t> m_lastLoop;
};

TEST_F(ScriptedExperiment, TwoWinnersAreMeasuredTogetherWithoutTheOthers)
{
    addFix(saving(300'000, 300'000)).addCondition("A");
    addFix(saving(-50'000, -50'000)).addCondition("not this");
    Trial& second = addFix(saving(100'000, 100'000));
    second.addCondition("A");
    second.addCondition("B");
    const FixTrial all = tryAll().value().result;
    EXPECT_EQ(result(0).part->savedNs, 300'000);
    EXPECT_EQ(result(0).runs, 5) << "steady times need no more";
    EXPECT_EQ(result(1).outcome, FixTrial::Slower);
    EXPECT_EQ(all.outcome, FixTrial::Faster);
    EXPECT_EQ(all.results, FixTrial::Same);
    EXPECT_EQ(all.part->savedNs, 400'000);
    EXPECT_EQ(all.appliedCount, 200);
    EXPECT_EQ(all.sites, (std::vector<std::string>{"0", "2"}));
    EXPECT_EQ(all.condition, "A; and if B");
    EXPECT_EQ(m_lastLoop, (std::pair<uint64_t, uint64_t>(10, 22)));
}

TEST_F(ScriptedExperiment, BothSidesPayForARewrittenKernelsBuildAmongOtherFixesToo)
{
    m_everyRun = [](RunOutcome& run) { run.wholeNs += int64_t{500'000} * run.board->kernelCount; };
    addFix(saving(100'000, 100'000));
    addFix(saving(300'000, 300'000)).kernels.push_back({.kernel = "k", .rewritten = {.source = "rewritten"}});
    const FixTrial all = tryAll().value().result;
    EXPECT_EQ(result(0).whole->beforeNs, 1'000'000);
    EXPECT_EQ(result(1).outcome, FixTrial::Faster);
    EXPECT_EQ(result(1).whole->savedNs, 300'000);
    EXPECT_EQ(all.whole->savedNs, 400'000);
}

TEST_F(ScriptedExperiment, WinnersThatChangeTheResultsOnlyTogetherAreFoundOut)
{
    addFix(saving(100'000, 100'000));
    addFix([](RunOutcome& run) {
        saving(100'000, 100'000)(run);
        run.board->hash = run.board->appliedCount > 100;
    });
    EXPECT_EQ(tryAll().value().result.outcome, FixTrial::ChangesResults);
    EXPECT_EQ(result(1).outcome, FixTrial::Faster);
}

TEST_F(ScriptedExperiment, TimeThatOnlyMovesOutOfTheLoopIsNoGain)
{
    addFix(saving(300'000, -50'000));
    EXPECT_FALSE(tryAll().has_value());
    EXPECT_EQ(result(0).outcome, FixTrial::Slower);
}

TEST_F(ScriptedExperiment, NoisyRunsUseEveryPairAndSaySo)
{
    addFix([ns = 300'000](RunOutcome& run) mutable {
        ns = -ns;
        saving(ns, ns)(run);
    });
    tryAll();
    EXPECT_EQ(result(0).outcome, FixTrial::Inconclusive);
    EXPECT_EQ(result(0).runs, 20);
    EXPECT_TRUE(has(result(0).reason, "vary too much"));
}

TEST_F(ScriptedExperiment, ASeedThatChangesBetweenTheRunsIsNotBlamedOnTheFix)
{
    // The clock moves on to its next second just after the two runs without a fix.
    m_everyRun = [count = 0](RunOutcome& run) mutable { run.board->hash = ++count > 2; };
    addFix(saving(100'000, 100'000));
    tryAll();
    EXPECT_EQ(result(0).outcome, FixTrial::Faster);
    EXPECT_EQ(result(0).results, FixTrial::Unknown);
}

TEST_F(ScriptedExperiment, OtherResultsInOneRunAreUnknownAndInTwoTheyRefute)
{
    addFix([count = 0](RunOutcome& run) mutable { run.exitStatus = ++count == 5; });
    addFix([count = 0](RunOutcome& run) mutable { run.exitStatus = ++count % 3 == 0; });
    tryAll();
    EXPECT_EQ(result(0).results, FixTrial::Unknown);
    EXPECT_TRUE(has(result(0).reason, "as with a race"));
    EXPECT_EQ(result(1).outcome, FixTrial::ChangesResults);
}

TEST_F(ScriptedExperiment, OneCallThatTheGuardHadToKeepIsAConditionAndMoreMemoryIsNamed)
{
    m_everyRun = [](RunOutcome& run) { run.board->peakBytes = int64_t{100} << 20; };
    addFix([](RunOutcome& run) {
        run.board->declinedCounts[static_cast<size_t>(GuardReason::LastWait)] = 1;
        run.board->declinedCounts[static_cast<size_t>(GuardReason::EventRead)] = 1;
        run.board->peakBytes = int64_t{250} << 20;
    });
    tryAll();
    EXPECT_TRUE(has(result(0).condition, "asks about an event"));
    EXPECT_FALSE(has(result(0).condition, "last wait"));
    EXPECT_TRUE(has(result(0).reason, "from 100 MiB to 250 MiB"));
}

TEST_F(ScriptedExperiment, AHangInALaterRunIsAFailureAndKeepsNoTimes)
{
    addFix([count = 0](RunOutcome& run) mutable { run.hasHung = ++count == 4; });
    addFix(saving(100'000, 100'000));
    EXPECT_EQ(tryAll().value().result.sites, std::vector<std::string>{"1"});
    EXPECT_EQ(result(0).outcome, FixTrial::Failed);
    EXPECT_TRUE(has(result(0).reason, "still running"));
    EXPECT_FALSE(result(0).part.has_value());
}

TEST_F(ScriptedExperiment, AFixWhoseGuardNearlyAlwaysDeclinesIsNotTimed)
{
    addFix([](RunOutcome& run) { run.board->declinedCounts[static_cast<size_t>(GuardReason::OutOfOrder)] = 5000; });
    tryAll();
    EXPECT_EQ(result(0).outcome, FixTrial::NotTried);
    EXPECT_TRUE(has(result(0).reason, "nearly every call as it was: the queue is out of order"));
}

} // namespace
} // namespace gapline::test
