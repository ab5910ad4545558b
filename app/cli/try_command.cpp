// `gapline try`.

#include "app/cli/commands.h"
#include "app/cli/terminal_job.h"
#include "collector/lab/trial/program_runner.h"
#include "model/base/text.h"
#include "model/report/trial_report.h"

#include <numeric>

namespace gapline {
namespace {

/// One line that changes on a terminal. In a log, a line every ten seconds.
class ProgressLine {
public:
    ~ProgressLine() { clear(); }

    void show(const std::string& step)
    {
        constexpr size_t kColumns = 79;
        const auto now = std::chrono::steady_clock::now();
        if (m_isTerminal) {
            fputs(("\r" + printable(step.substr(0, kColumns)) + "\x1b[K").c_str(), stderr);
        } else if (now - m_shownAt >= std::chrono::seconds(10)) {
            say(step);
            m_shownAt = now;
        }
    }

    void clear() const { fputs(m_isTerminal ? "\r\x1b[K" : "", stderr); }

private:
    bool m_isTerminal = isatty(STDERR_FILENO);
    std::chrono::steady_clock::time_point m_shownAt;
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
    // The program would inherit an ignored signal, but not a handler.
    for (const int signal : {SIGPIPE, SIGXFSZ})
        std::signal(signal, [](int) {});
    RecordOptions& options = request.options;
    options.input = STDIN_FILENO;
    if (!options.sshHost.empty() && !RunInput(STDIN_FILENO, job).isEmpty())
        throw Error(
            "cannot give input to a program on another host. Put it in a file there, and try: sh -c 'PROGRAM < FILE'");

    ProgressLine progress;
    options.onProgress = [&](const std::string& step) { progress.show(step); };
    options.onNews = [&](const News& news) {
        progress.clear();
        sayNews(news);
    };
    const std::unique_ptr<Run> run = startRecording(std::move(options));
    const std::stop_callback onStop(job.stop, [&] { run->stop(); });
    const RecordResult result = run->wait();
    progress.clear();
    if (!result.failure.empty() && !result.trials) {
        job.throwIfStopped();
        throw LaunchError(result.exitStatus, result.failure);
    }
    for (const std::string& warning : result.warnings)
        say(warning);
    for (const std::string& line : result.lastLines)
        say(line);
    if (!result.path.empty())
        say(fmt::format("the recording and these results are in {}", result.path.string()));
    const FixTrials trials = result.trials.value_or(FixTrials());
    print(request.asJson ? jsonReport(trials) : textReport(trials));
    if (!result.failure.empty())
        throw Error("{}", result.failure);
    return 0;
}

} // namespace gapline
