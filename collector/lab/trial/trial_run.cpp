#include "collector/lab/trial/trial_run.h"

#include "collector/lab/trial/experiment.h"
#include "collector/lab/trial/group_choice.h"
#include "model/base/statistics.h"
#include "model/base/text.h"
#include "model/store/trace_loader.h"

namespace fs = std::filesystem;

namespace gapline {
namespace {

constexpr int kMostDefaultPairs = 20;
constexpr int kLeastDefaultPairs = 5;
constexpr int64_t kDefaultBudgetNs = 300'000'000'000;
constexpr int64_t kLeastLimitNs = 20'000'000'000;
constexpr int64_t kHangFactor = 5;
constexpr int64_t kFirstRuns = 3; // Two checks and the recording.

/// "3 s", "12 min".
std::string describeWait(int64_t ns)
{
    const int64_t seconds = ns / 1'000'000'000 + 1;
    return seconds < 120 ? fmt::format("{} s", seconds) : fmt::format("{} min", (seconds + 30) / 60);
}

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
    void setPaused(bool /*isPaused*/) override {}
    void takeSignal(int /*signal*/, bool /*targetHasIt*/) override { stop(); }

    RecordResult wait() override
    {
        ProgramRunner runner(m_options, m_job);
        tell({News::Kind::Other, describeRuns(m_request)});
        // This one comes before the recording, which should see the driver's caches as later runs will.
        RunOutcome first = runChecked(runner);
        m_limitNs = m_request.limitNs.value_or(kLeastLimitNs + kHangFactor * first.wholeNs);
        announce("recording");
        RecordResult result = runner.record(runner.folder() / "before.gapline", kHangFactor * m_limitNs);
        if (!result.failure.empty())
            throw Error("{}", result.failure);
        if (!result.isUseful)
            throw Error("there is nothing to try. {}{}", result.warnings.empty() ? "" : result.warnings.back(),
                        first.exitStatus != 0 ? describeFirstEnd(" The program ", first) : "");
        if (first.exitStatus != 0)
            result.warnings.push_back(describeFirstEnd("Without any fix, the program ", first));

        result.trials = tryFixes(runner, result, std::move(first));
        keepTraces(result);
        result.exitStatus = 0;
        return result;
    }

private:
    static std::string describeFirstEnd(const char* lead, const RunOutcome& run)
    {
        return fmt::format("{}{}.{}", lead, run.describeEnd(),
                           run.lastWords.empty() ? "" : fmt::format(" Its last line was \"{}\".", run.lastWords));
    }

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

    void tell(const News& news) const
    {
        if (m_options.onNews)
            m_options.onNews(news);
    }

    void announce(const std::string& step)
    {
        ++m_runCount;
        if (m_options.onProgress)
            m_options.onProgress(m_mostRuns > 0 ? fmt::format("run {} of at most {}: {}", m_runCount, m_mostRuns, step)
                                                : fmt::format("run {}: {}", m_runCount, step));
    }

    RunOutcome runChecked(ProgramRunner& runner)
    {
        announce("checking the results without a fix");
        auto board = std::make_unique<TrialBoard>();
        board->checksResults = true;
        RunOutcome run = runner.run(std::move(board), m_limitNs > 0 ? m_limitNs : m_request.limitNs);
        if (run.hasFailed())
            throw Error("{}", describeFirstEnd("no fix can be tried: without any, the program ", run));
        return run;
    }

    /// Says what is to come, and returns the most pairs for each fix.
    int budget(const std::vector<Trial>& trials, int64_t runNs)
    {
        int64_t count = 0;
        int64_t tunings = 0;
        int64_t checks = 0;
        for (const Trial& trial : trials) {
            count += !trial.isSettled;
            tunings += trial.uses(LiveRemedy::ChangeGroups);
            checks += !trial.isSettled + trial.uses(LiveRemedy::CacheBuilds);
        }
        if (count == 0)
            return 0;
        // The fixes together need up to two checking runs, and pairs of their own.
        const int64_t togetherRuns = count > 1 ? 2 : 0;
        const int64_t runsPerPair = count + 1 + togetherRuns;
        const int pairs = m_request.mostPairs.value_or(static_cast<int>(
            std::clamp<int64_t>(kDefaultBudgetNs / (runsPerPair * runNs), kLeastDefaultPairs, kMostDefaultPairs)));
        const int64_t more = pairs * runsPerPair + checks + togetherRuns + tunings + m_fixedOutput.has_value();
        m_mostRuns = m_runCount + more;
        tell({News::Kind::TrialPlan,
              fmt::format("trying {}: at most {} more runs of {} each, which take up to about {}",
                          count == 1 ? "1 fix" : fmt::format("{} fixes", count), more, formatDuration(runNs),
                          describeWait(more * runNs + tunings * kTuningLimitNs))});
        return pairs;
    }

    FixTrials tryFixes(ProgramRunner& runner, RecordResult& recording, RunOutcome first)
    {
        const Profile profile(loadTrace(recording.path, m_job), m_job);
        const RunOutcome second = runChecked(runner);
        ResultCheck check(std::move(first), second);
        std::vector<Trial> trials = planTrials(profile, m_request);
        const int pairs = budget(trials, second.wholeNs);
        const auto announceStep = [this](const std::string& step) { announce(step); };
        for (Trial& trial : trials) {
            if (trial.uses(LiveRemedy::ChangeGroups))
                chooseGroups(profile.trace, runner, m_job, announceStep, trial);
        }

        const auto runProgram = [&](const std::string& step, std::unique_ptr<TrialBoard> board) {
            announce(step);
            RunOutcome run = runner.run(std::move(board), m_limitNs);
            if (m_retime)
                m_retime(run);
            return run;
        };
        const SiteKeys keys = siteKeysOf(profile.trace);
        Experiment experiment(runProgram, keys, check, pairs);
        std::optional<Trial> all = experiment.run(trials);
        if (all && all->result.outcome == FixTrial::Faster && m_fixedOutput)
            recordFixed(runner, *boardFor(keys, {&*all}, &*all), recording);

        recording.lastLines = check.lastLines();
        FixTrials results{.baselineNs = second.wholeNs, .isDeterministic = check.isDeterministic()};
        if (!experiment.baselinesNs().empty())
            results.baselineNs = median(experiment.baselinesNs());
        for (Trial& trial : trials)
            results.trials.push_back(std::move(trial.result));
        if (all)
            results.combined = std::move(all->result);
        return results;
    }

    void recordFixed(ProgramRunner& runner, TrialBoard& board, RecordResult& before)
    {
        announce("recording with the fixes");
        const RecordResult after = runner.record(runner.folder() / "after.gapline", kHangFactor * m_limitNs, &board);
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
    int64_t m_limitNs = 0;
    int64_t m_runCount = 0;
    int64_t m_mostRuns = 0;
};

} // namespace

std::string describeRuns(const TrialRequest& request)
{
    return fmt::format("the program runs {} times to find fixes, and then up to {} times for each. Its side effects, "
                       "such as the files that it writes, repeat each time. Its output is not shown",
                       kFirstRuns, 2 * request.mostPairs.value_or(kMostDefaultPairs) + 2);
}

std::unique_ptr<Run> tryLocally(RecordOptions options, Retime retime)
{
    return std::make_unique<TrialRun>(std::move(options), std::move(retime));
}

} // namespace gapline
