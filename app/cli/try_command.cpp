// `gapline try`.

#include "app/cli/commands.h"
#include "app/cli/experiment_terminal.h"
#include "app/cli/terminal_job.h"
#include "collector/lab/engine/program_runner.h"
#include "collector/lab/trial/trial.h"
#include "collector/wire/archive.h"
#include "model/base/text.h"
#include "model/open/open.h"
#include "model/report/trial_report.h"
#include "model/store/own_code.h"

#include <numeric>

namespace gapline {
namespace {

/// The trace that the user is looking at. The trial tries its findings, and its results go there.
class ShownTrace {
public:
    ShownTrace(const std::string& path, RecordOptions& options, const Job& job) : m_source(openSource(path, job))
    {
        const std::shared_ptr<const TraceSource> sited = withOwnCode(m_source, options.ownCode, job);
        // The new recording must have the same sites.
        options.ownCode = ownCodeOf(*sited);
        const Profile profile(loadTrace(sited, job), job);
        options.trial->shownPlan = archive::pack(planTrials(profile, options.trial->rule));
        if (options.output.empty() && canKeepTrials(*m_source))
            options.output = m_folder.emplace().path() / "trial.gapline";
    }

    /// Returns where they are.
    std::string keep(const RecordResult& result) const
    {
        if (!result.trials || !canKeepTrials(*m_source))
            return result.path;
        FixTrials all = readTrials(*m_source).value_or(FixTrials());
        all.update(*result.trials);
        saveTrials(*m_source, all);
        return m_source->name();
    }

private:
    std::shared_ptr<const TraceSource> m_source;
    std::optional<TemporaryFolder> m_folder;
};

int runWithRemedies(const TryRequest& request)
{
    LiveRemedies remedies = 0;
    for (size_t i = 0; i < kLiveRemedies.size(); ++i) {
        if (std::count(request.everywhere.begin(), request.everywhere.end(), kLiveRemedies[i].key) > 0)
            remedies |= bitOf(static_cast<LiveRemedy>(i));
    }
    const RunOutcome run = runEverywhere(request.options, remedies);
    const auto& declined = run.board->declinedCounts;
    say(fmt::format("applied to {}, and declined at {}",
                    formatCount(static_cast<int64_t>(run.board->appliedCount), "call"),
                    formatCount(std::accumulate(declined.begin(), declined.end(), int64_t{0}))));
    return run.exitStatus;
}

} // namespace

std::vector<std::string> liveRemedyKeys()
{
    std::vector<std::string> keys;
    for (size_t i = 0; i < kLiveRemedies.size(); ++i) {
        // That one needs a size from the analysis.
        if (static_cast<LiveRemedy>(i) != LiveRemedy::ChangeGroups)
            keys.emplace_back(kLiveRemedies[i].key);
    }
    return keys;
}

int runTry(TryRequest request)
{
    if (!request.everywhere.empty())
        return runWithRemedies(request);
    TerminalJob job;
    RecordOptions& options = request.options;
    const RunInput input(STDIN_FILENO, job);
    if (!options.sshHost.empty() && !input.isEmpty())
        throw Error(
            "cannot give input to a program on another host. Put it in a file there, and try: sh -c 'PROGRAM < FILE'");
    std::optional<ShownTrace> shown;
    if (!request.shownTrace.empty())
        shown.emplace(request.shownTrace, options, job);
    job.clear();

    RecordResult result;
    ExperimentTerminal terminal(options);
    terminal.runWithConsent(options.trial->repeat, job, [&] {
        options.input = input.descriptor();
        const std::unique_ptr<Run> run = startRecording(options);
        const std::stop_callback onStop(job.stop, [&] { run->stop(); });
        result = run->wait();
    });
    if (!result.failure.empty() && !result.trials) {
        job.throwIfStopped();
        throw LaunchError(result.exitStatus, result.failure);
    }
    for (const std::string& warning : result.warnings)
        say(warning);
    for (const std::string& line : result.quotes)
        say(line);
    const FixTrials trials = result.trials.value_or(FixTrials());
    print(request.asJson ? jsonReport(trials) : textReport(trials));
    if (const std::string path = shown ? shown->keep(result) : result.path.string(); !path.empty())
        say(fmt::format("the recording and these results are in {}", path));
    if (!result.failure.empty())
        throw Error("{}", result.failure);
    return 0;
}

} // namespace gapline
