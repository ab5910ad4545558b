// A rewritten kernel runs in place of the program's own, in real programs.

#include "tests/collector/recording_test.h"

#include "collector/lab/trial/board_plan.h"
#include "collector/lab/trial/fix_prover.h"
#include "model/base/strings.h"
#include "tests/targets/twin_source.h"

#include <fstream>

namespace gapline::test {
namespace {

class KernelChanges : public RecordingTest {
protected:
    using Declines = std::map<GuardReason, uint64_t>;

    /// The same code, which also counts its launches.
    static KernelChange counting(const std::string& kernel = "scale")
    {
        const std::string source = ::scenario::kTwinSource;
        return {.kernel = kernel,
                .original = {.source = source, .options = ::scenario::kTwinOptions},
                .rewritten = {.source = "#define COUNT(i) if (i == 0) ++*count\n" + source},
                .apart = {{0, 1}}};
    }

    /// Starts a runner for the scenario, with these changes in its folder.
    void prepare(const Words& words, std::vector<KernelChange> changes)
    {
        RecordOptions options;
        options.command = scenario(words);
        options.variables.assign(m_variables.begin(), m_variables.end());
        options.calibrates = false;
        m_runner.emplace(options, RepeatOptions{.isolates = false, .allowsSideEffects = true}, m_input, ResultReader(),
                         Job());
        m_trial = {.kernels = std::move(changes)};
        postKernelChanges(m_trial, m_runner->folder());
    }

    /// Expects the same output and errors with the changes as without. False if the driver lacks what it needs.
    bool runWith(const Words& words, std::vector<KernelChange> changes)
    {
        prepare(words, std::move(changes));
        const RunOutcome bare = m_runner->run(Purpose::Time);
        if (bare.exitStatus == kUnsupported)
            return false;
        m_changed = m_runner->run(Purpose::Time, boardFor({}, {}, &m_trial));
        EXPECT_EQ(bare.exitStatus, 0) << bare.lastWords;
        EXPECT_EQ(m_changed.exitStatus, 0) << m_changed.lastWords;
        EXPECT_EQ(m_changed.results.output.ends, bare.results.output.ends);
        EXPECT_EQ(m_changed.results.errors, bare.results.errors);
        EXPECT_EQ(countedLaunches(), m_changed.board->appliedCount.load());
        return true;
    }

    /// As the rewritten kernels themselves have counted them.
    std::optional<uint64_t> countedLaunches() const
    {
        return parseInteger<uint64_t>(between(m_changed.results.errorOutput.ends, "rewritten ", "."));
    }

    Declines declines() const
    {
        Declines found;
        for (size_t i = 0; i < kGuardReasonTexts.size(); ++i) {
            if (const uint64_t count = m_changed.board->declinedCounts[i]; count > 0)
                found[static_cast<GuardReason>(i)] = count;
        }
        return found;
    }

    /// The clock is scripted, so that the change is faster.
    FixTrial prove(const std::string& habits, KernelChange change)
    {
        prepare({"twin_launches", habits}, {std::move(change)});
        const auto runProgram = [&](Purpose purpose, const std::string& /*step*/, std::unique_ptr<TrialBoard> board) {
            RunOutcome outcome = m_runner->run(purpose, std::move(board));
            if (outcome.board->onlyBuildsTwins) {
                EXPECT_EQ(outcome.board->appliedCount, 0);
                m_baselineBuildCount = outcome.board->twinBuildCount;
            }
            outcome.wholeNs = outcome.board->appliedCount > 0 ? 20'000'000 : 80'000'000;
            outcome.board->twinBuildNs = outcome.board->isSurvey ? 900'000'000 : 45'000'000;
            return outcome;
        };
        std::vector<Trial> trials{m_trial};
        FixProver(runProgram, {}).prove(trials, 2);
        return trials[0].result;
    }

    RunInput m_input{-1, {}};
    std::optional<ProgramRunner> m_runner;
    Trial m_trial;
    RunOutcome m_changed;
    int64_t m_baselineBuildCount = 0;
};

TEST_F(KernelChanges, TheTwinRunsAtAnyGroupSizeUnlessArgumentsOverlap)
{
    ASSERT_TRUE(runWith({"twin_launches", "group task parts overlap same"}, {counting()}));
    EXPECT_EQ(countedLaunches(), 6);
    EXPECT_EQ(declines(), (Declines{{GuardReason::Overlap, 2}}));
    EXPECT_EQ(m_changed.board->twinBuildCount, 1);
    EXPECT_GT(m_changed.board->twinBuildNs, 0);
}

TEST_F(KernelChanges, ASwappedAndCoarsenedTwinRunsOnlyInTheShapeThatItWasMadeFor)
{
    const std::filesystem::path headers = m_folder / "some headers";
    std::filesystem::create_directory(headers);
    std::ofstream(headers / "rows.h") << "#define ROWS 2\n";
    KernelChange change = counting();
    change.rewritten.folder = headers;
    change.rewritten.source = R"(
        #include "rows.h"
        kernel void scale(global int* to, global const int* from, global int* count, int factor, local int* spare)
        {
            for (int row = 0; row < ROWS; ++row) {
                const size_t i = (get_global_id(0) * ROWS + row) * 8 + get_global_id(1);
                to[i] += from[i] * factor;
                if (i == 0)
                    ++*count;
            }
        })";
    change.from = {4, 2};
    change.to = {2, 8};
    change.swapsDimensions = true;
    change.coarsening = 2;
    ASSERT_TRUE(runWith({"twin_launches", "short task overlap group"}, {change}));
    EXPECT_EQ(countedLaunches(), 3);
    EXPECT_EQ(declines(), (Declines{{GuardReason::OtherShape, 3}, {GuardReason::Overlap, 1}}))
        << "an overlap counts in a launch of another shape too";
}

TEST_F(KernelChanges, ErrorsAndQueriesStayAndClonesAndNewKernelsShareOneTwin)
{
    if (!runWith({"twin_objects"}, {counting()}))
        GTEST_SKIP() << "this driver cannot clone kernels";
    EXPECT_EQ(countedLaunches(), 4);
    EXPECT_EQ(declines(), (Declines{{GuardReason::FailedLaunch, 3}}));
    EXPECT_EQ(m_changed.board->twinBuildCount, 1);
}

TEST_F(KernelChanges, TheTwinGoesWithTheLastOfItsProgramAndKernels)
{
    ASSERT_TRUE(runWith({"twin_releases"}, {counting()}));
    EXPECT_EQ(m_changed.board->twinBuildCount, 2);
}

TEST_F(KernelChanges, ABinaryOrALinkHasTheSameCodeButOtherOptionsDoNot)
{
    ASSERT_TRUE(runWith({"twin_programs"}, {counting()}));
    EXPECT_EQ(countedLaunches(), 3);
    EXPECT_EQ(declines(), (Declines{{GuardReason::OtherCode, 1}}));
}

TEST_F(KernelChanges, TheTwinGetsImagesSamplersAndPointersButNoSettings)
{
    if (!runWith({"twin_arguments"}, {counting(), counting("pick")}))
        GTEST_SKIP() << "this driver lacks images or SVM";
    EXPECT_EQ(countedLaunches(), 2);
    EXPECT_EQ(declines(), (Declines{{GuardReason::ExecInfo, 1}}));
}

TEST_F(KernelChanges, AProgramWithGlobalVariablesGetsNoTwin)
{
    useFakeDriver("amd");
    prepare({"twin_launches"}, {counting()});
    m_changed = m_runner->run(Purpose::Time, boardFor({}, {}, &m_trial));
    EXPECT_EQ(declines(), (Declines{{GuardReason::SharedGlobals, 3}})) << m_changed.lastWords;
    EXPECT_EQ(m_changed.board->twinBuildCount, 0);
}

TEST_F(KernelChanges, ARecordingShowsTheLaunchesOfTheTwin)
{
    prepare({"twin_launches"}, {counting()});
    m_runner->warmUp();
    EXPECT_EQ(m_runner->record(trace(), boardFor({}, {}, &m_trial).get()).failure, "");
    EXPECT_EQ(callsOf("clBuildProgram"), 3);
    EXPECT_EQ(callsOf("clEnqueueNDRangeKernel"), 3);
    EXPECT_EQ(query("SELECT count(*) FROM calls WHERE error != 0"), "0");
}

TEST_F(KernelChanges, ThreadsNeverMixTheirArguments)
{
    ASSERT_TRUE(runWith({"twin_threads"}, {counting()}));
    EXPECT_EQ(countedLaunches().value_or(0) + declines()[GuardReason::TwinBusy], 400);
}

TEST_F(KernelChanges, ATwinThatDoesNotBuildOrLaunchLeavesTheOriginal)
{
    KernelChange broken = counting();
    broken.rewritten.source = "kernel void scale(";
    ASSERT_TRUE(runWith({"twin_launches"}, {broken}));
    EXPECT_EQ(declines(), (Declines{{GuardReason::TwinNotBuilt, 3}}));

    broken.rewritten.source = "kernel void scale(global int* to) {}";
    ASSERT_TRUE(runWith({"twin_launches"}, {broken}));
    EXPECT_EQ(declines(), (Declines{{GuardReason::TwinRefused, 3}}));
}

TEST_F(KernelChanges, ATrialStatesTheExtraBuildAndWhereTheOriginalIsStillNeeded)
{
    KernelChange change = counting();
    change.rewritten.source = change.original.source;
    change.from = {4, 2};
    change.to = {1, 1};
    const FixTrial trial = prove("group", change);
    EXPECT_EQ(trial.outcome, FixTrial::Faster);
    EXPECT_EQ(trial.results, FixTrial::Same);
    EXPECT_TRUE(has(trial.reason, "Each side includes one more build, of 45"));
    EXPECT_EQ(m_baselineBuildCount, 1);
    EXPECT_TRUE(has(trial.condition, "keep the original kernel too, and launch it where the launch has another shape"));
}

TEST_F(KernelChanges, OneOverlapRefutesTheTrial)
{
    const FixTrial trial = prove("same", counting());
    EXPECT_EQ(trial.outcome, FixTrial::ChangesResults);
    EXPECT_TRUE(has(trial.reason, "in 1 of the kernel's 4 launches"));
    EXPECT_EQ(trial.runs, 0);
}

TEST_F(KernelChanges, ASecretInAVariableOfTheLaunchIsMaskedInWhatARunSays)
{
    RecordOptions options;
    options.command = {"sh", "-c", R"(echo "refused $API_TOKEN")"};
    options.variables = {{"API_TOKEN", "q7Zr41xk90Lm"}};
    ProgramRunner runner(options, {.isolates = false, .allowsSideEffects = true}, m_input, ResultReader(), Job());
    EXPECT_EQ(runner.run(Purpose::Time).lastWords, "refused [masked]");
}

} // namespace
} // namespace gapline::test
