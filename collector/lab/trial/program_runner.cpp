#include "collector/lab/trial/program_runner.h"

#include "collector/launch/install_paths.h"
#include "collector/launch/target.h"
#include "collector/wire/clock.h"
#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/trace/trace.h"

#include <condition_variable>
#include <fstream>

namespace fs = std::filesystem;

namespace gapline {
namespace {

constexpr size_t kKeptOutputBytes = 300;

fs::path remediesPath()
{
    return installedPath("lib/gapline/" GAPLINE_REMEDIES_NAME);
}

Environment withBoard(Environment environment, const SessionFolder& session, const TrialBoard& board)
{
    const fs::path path = session.path() / TrialBoard::kFileName;
    if (!std::ofstream(path, std::ios::binary).write(reinterpret_cast<const char*>(&board), sizeof board).flush())
        throw Error("cannot write {}: {}", path.string(), systemMessage());
    environment.inject(session.tracer(), session.path());
    environment.set(TrialBoard::kFolderVariable, session.path());
    return environment;
}

void readBoard(const SessionFolder& session, TrialBoard& board)
{
    std::ifstream(session.path() / TrialBoard::kFileName, std::ios::binary)
        .read(reinterpret_cast<char*>(&board), sizeof board);
}

/// Calls `stop` when the job is stopped, or the time is up.
class Watchdog {
public:
    Watchdog(const Job& job, std::optional<int64_t> limitNs, const std::function<void()>& stop)
        : m_onStop(job.stop, stop)
    {
        if (!limitNs)
            return;
        m_timer = std::jthread([this, limitNs, stop](const std::stop_token& end) {
            std::mutex mutex;
            std::unique_lock lock(mutex);
            std::condition_variable_any().wait_for(lock, end, std::chrono::nanoseconds(*limitNs), [] { return false; });
            if ((hasFired = !end.stop_requested()))
                stop();
        });
    }

    std::atomic<bool> hasFired{false};

private:
    std::stop_callback<std::function<void()>> m_onStop;
    std::jthread m_timer;
};

std::vector<ProcessInfo> noMembers()
{
    return {};
}

} // namespace

bool RunOutcome::hasCrashed() const
{
    return exitStatus > 128 && exitStatus <= 128 + SIGRTMAX;
}

std::string RunOutcome::describeEnd() const
{
    if (hasHung)
        return fmt::format("was still running after {}, and was ended", formatDuration(wholeNs));
    Trace ended;
    ended.exitStatus = exitStatus;
    return exitStatus == 0 ? "exited with status 0" : describeFailure(ended);
}

ProgramRunner::ProgramRunner(const RecordOptions& options, Job job)
    : m_options(options), m_job(std::move(job)), m_environment(environmentFor(options)),
      m_program(findProgram(options.command.at(0), m_environment.value("PATH"), options.folder)),
      m_input(options.input, m_job), m_session(remediesPath())
{
    m_secrets.command(options.command);
}

RunOutcome ProgramRunner::run(std::unique_ptr<TrialBoard> board, std::optional<int64_t> limitNs)
{
    m_job.throwIfStopped();
    m_input.checkStillSilent();
    RunOutcome outcome{.board = std::move(board)};
    const Environment environment = withBoard(m_environment, m_session, *outcome.board);
    std::string output;
    const int64_t startNs = wire::nowNs();
    Target target({.program = m_program,
                   .arguments = m_options.command,
                   .environment = environment,
                   .folder = m_options.folder,
                   .input = m_input.rewound(),
                   .signalMask = m_options.signalMask},
                  [&](std::string_view bytes) {
                      output += bytes;
                      output.erase(0, output.size() - std::min(output.size(), kKeptOutputBytes));
                  });
    const Watchdog watchdog(m_job, limitNs, [&] { target.stop(); });
    // What a program that has crashed leaves behind would never end by itself.
    outcome.exitStatus = target.wait(noMembers, [&](const std::string& /*waitsForChildren*/) {
        if (RunOutcome{target.status().value_or(0)}.hasCrashed())
            target.stop();
    });
    m_job.throwIfStopped();
    outcome.hasHung = watchdog.hasFired;
    outcome.wholeNs = outcome.hasHung ? *limitNs : target.endNs() - startNs;
    output = trimmed(output);
    outcome.lastWords = printable(m_secrets.output(output.substr(output.rfind('\n') + 1)));
    readBoard(m_session, *outcome.board);
    return outcome;
}

RecordResult ProgramRunner::record(const fs::path& trace, std::optional<int64_t> limitNs, TrialBoard* board)
{
    RecordOptions options = m_options;
    options.output = trace;
    options.input = m_input.rewound();
    options.onOutput = [](std::string_view) {};
    options.onNews = nullptr;
    options.onFinishing = nullptr;
    if (board) {
        board->isRecorded = true;
        const Environment environment = withBoard(m_environment, m_session, *board);
        // As a layer, the library would get the tracer's own calls, and have them recorded as the program's.
        for (const char* name : {"LD_PRELOAD", TrialBoard::kFolderVariable})
            options.variables.emplace_back(name, environment.value(name));
    }
    const std::unique_ptr<Run> recording = runLocally(std::move(options));
    const Watchdog watchdog(m_job, limitNs, [&] { recording->stop(); });
    RecordResult result = recording->wait();
    m_job.throwIfStopped();
    return result;
}

RunOutcome runEverywhere(const RecordOptions& options, LiveRemedies remedies)
{
    const SessionFolder session(remediesPath());
    RunOutcome outcome{.board = std::make_unique<TrialBoard>()};
    outcome.board->everywhere = remedies;
    const Environment environment = withBoard(environmentFor(options), session, *outcome.board);
    Target target({.program = findProgram(options.command.at(0), environment.value("PATH"), options.folder),
                   .arguments = options.command,
                   .environment = environment,
                   .folder = options.folder,
                   .signalMask = options.signalMask},
                  nullptr);
    outcome.exitStatus = target.wait(noMembers, nullptr);
    readBoard(session, *outcome.board);
    return outcome;
}

} // namespace gapline
