#include "collector/lab/trial/trial_run.h"

#include "collector/lab/engine/run_counter.h"
#include "collector/lab/trial/board_plan.h"
#include "collector/lab/trial/fix_prover.h"
#include "collector/lab/trial/kernel_choice.h"
#include "collector/wire/messages.h"
#include "model/base/text.h"
#include "model/store/trace_loader.h"

namespace fs = std::filesystem;

namespace gapline {
namespace {

/// For each fix: its survey and two checks.
constexpr int64_t kUntimedRunsOfFix = 3;
constexpr int kMostPairsOfFix = 30;

class TrialRun : public Run {
public:
    TrialRun(RecordOptions options, Retime retime)
        : m_options(std::move(options)), m_request(*m_options.trial), m_retime(std::move(retime)),
          m_output(outputFor(m_options, programFor(m_options)))
    {
        if (!m_request.fixedOutput.empty())
            m_fixedOutput.emplace(m_request.fixedOutput, m_options.replaceOutput);
    }

    const fs::path& tracePath() const override { return m_output.workingPath(); }
    void stop() override { m_stop.request_stop(); }
    void takeSignal(int /*signal*/, bool /*targetHasIt*/) override { stop(); }

    RecordResult wait() override
    {
        const RunInput input(m_options.input, m_job);
        ProgramRunner runner(m_options, m_request.repeat, input, ResultReader(m_request.repeat.ignored), m_job);
        m_counter.tell(News::Kind::Other, describeRuns(runner.isIsolated()));
        // This one comes before the recording, which should see the driver's caches as later runs will.
        m_counter.announce("warming up");
        const RunOutcome first = runner.warmUp();
        if (first.hasFailed())
            throw Error("no fix can be tried: without any, the program {}", runner.explainFailure(first));
        m_counter.announce("recording");
        RecordResult result = runner.recordFor("try", first);
        if (first.exitStatus != 0)
            result.warnings.push_back("Without any fix, the program " + runner.explainFailure(first));

        result.trials = tryFixes(runner, result);
        keepTraces(result);
        result.exitStatus = 0;
        return result;
    }

private:
    /// A failure goes into the result, so that the measurements are not lost with the file.
    void keepTraces(RecordResult& result)
    {
        const fs::path recorded = std::exchange(result.path, {});
        try {
            saveTrials(TraceSource(recorded), *result.trials);
            m_output.copyFrom(recorded);
            m_output.keep();
            result.path = m_output.path();
            if (!m_fixedTrace.empty()) {
                m_fixedOutput->copyFrom(m_fixedTrace);
                m_fixedOutput->keep();
            }
        } catch (const Error& error) {
            result.failure = error.what();
        }
    }

    TrialPlan planFor(const Profile& profile) const
    {
        if (m_request.shownPlan.empty())
            return planTrials(profile, m_request.rule);
        return fitPlan(wire::decode<TrialPlan>(m_request.shownPlan), planTrials(profile));
    }

    /// Says what is to come, and returns the most pairs for each fix.
    int budget(const std::vector<Trial>& trials, int64_t runNs)
    {
        int64_t count = 0;
        int64_t tunings = 0;
        int64_t fillings = 0;
        for (const Trial& trial : trials) {
            count += !trial.isSettled;
            tunings += trial.uses(LiveRemedy::ChangeGroups) && trial.kernels.empty();
            fillings += trial.uses(LiveRemedy::CacheBuilds);
        }
        if (count == 0)
            return 0;
        // The fixes together are one more, with a baseline of their own.
        const int64_t together = count > 1 ? 1 : 0;
        // Each rewritten kernel has its own baseline too.
        const int64_t baselines = std::min(count, 1 + tunings);
        const int64_t runsPerPair = count + baselines + 2 * together;
        const int pairs = mostPairsFor(m_request.repeat, runsPerPair * runNs, kMostPairsOfFix);
        const int64_t untimed = (count + together) * kUntimedRunsOfFix + (1 + together) * fillings + tunings;
        m_counter.expect(count == 1 ? "trying 1 fix" : fmt::format("trying {} fixes", count),
                         pairs * runsPerPair + untimed + m_fixedOutput.has_value(), runNs, tunings * kTuningLimitNs);
        return pairs;
    }

    FixTrials tryFixes(ProgramRunner& runner, RecordResult& recording)
    {
        const Profile profile(loadTrace(recording.path, m_job), m_job);
        TrialPlan plan = planFor(profile);
        const auto runProgram = [&](Purpose purpose, const std::string& step, std::unique_ptr<TrialBoard> board) {
            m_counter.announce(step);
            RunOutcome run = runner.run(purpose, std::move(board));
            run.keepLoopsIfNear(profile.trace.commands.size());
            if (m_retime)
                m_retime(run);
            return run;
        };
        FixProver prover(runProgram, plan.siteKeys, m_options);
        const Experiment& experiment = prover.experiment();
        const int pairs = budget(plan.trials, experiment.baselineNs());
        for (Trial& trial : plan.trials) {
            if (!trial.isSettled && trial.uses(LiveRemedy::ChangeGroups) && trial.kernels.empty())
                chooseKernelChange(profile.trace, runner, m_job, std::bind_front(&RunCounter::announce, &m_counter),
                                   trial);
            postKernelChanges(trial, runner.folder());
        }

        std::optional<Trial> all = prover.prove(plan.trials, pairs);
        if (all && all->result.outcome == FixTrial::Faster && m_fixedOutput)
            recordFixed(runner, *boardFor(plan.siteKeys, {&*all}, &*all), recording);
        if (!runner.isIsolated() && pairs > 0)
            runProgram(Purpose::Time, "leaving the files of a run without a fix", std::make_unique<TrialBoard>());

        for (const std::string& quote : experiment.quotes())
            recording.quotes.push_back(printable(runner.secrets().output(quote)));
        FixTrials results{.baselineNs = experiment.baselineNs(), .isDeterministic = experiment.isDeterministic()};
        for (Trial& trial : plan.trials)
            results.trials.push_back(std::move(trial.result));
        if (all)
            results.combined = std::move(all->result);
        return results;
    }

    void recordFixed(ProgramRunner& runner, TrialBoard& board, RecordResult& before)
    {
        m_counter.announce("recording with the fixes");
        const RecordResult after = runner.record(runner.folder() / "after.gapline", &board);
        if (after.isUseful && after.failure.empty() && after.exitStatus == before.exitStatus)
            m_fixedTrace = after.path;
        else
            before.warnings.emplace_back("The program could not be recorded with the fixes.");
    }

    RecordOptions m_options;
    TrialRequest m_request;
    Retime m_retime;
    OutputFile m_output;
    std::optional<OutputFile> m_fixedOutput;
    fs::path m_fixedTrace; ///< The recording with the fixes, in the temporary folder. Empty without one.
    std::stop_source m_stop;
    Job m_job{m_stop.get_token()};
    RunCounter m_counter{m_options};
};

} // namespace

std::string describeRuns(bool isIsolated)
{
    return fmt::format("the program runs many times, {}. Its output is compared, and not shown",
                       isIsolated ? "in a sandbox that leaves your files as they are"
                                  : "and its side effects repeat each time");
}

std::unique_ptr<Run> tryLocally(RecordOptions options, Retime retime)
{
    return std::make_unique<TrialRun>(std::move(options), std::move(retime));
}

} // namespace gapline
