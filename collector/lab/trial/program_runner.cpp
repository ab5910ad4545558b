#include "collector/lab/trial/program_runner.h"

#include "collector/launch/install_paths.h"
#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/trace/trace.h"

#include <fstream>

namespace fs = std::filesystem;

namespace gapline {
namespace {

constexpr size_t kKeptOutputBytes = 300;

/// Puts it where the injected library of a run with these options finds it.
void postBoard(const TrialBoard& board, const SessionFolder& session, TargetOptions& options)
{
    const fs::path path = session.path() / TrialBoard::kFileName;
    if (!std::ofstream(path, std::ios::binary).write(reinterpret_cast<const char*>(&board), sizeof board).flush())
        throw Error("cannot write {}: {}", path.string(), systemMessage());
    options.variables.emplace_back(TrialBoard::kFolderVariable, session.path());
}

RunOutcome runWithBoard(std::unique_ptr<TrialBoard> board, const SessionFolder& session, TargetOptions options,
                        const Job& job)
{
    postBoard(*board, session, options);
    Target target(options, session);
    const std::stop_callback onStop(job.stop, [&] { target.stop(); });
    const int status = target.wait();
    job.throwIfStopped();
    std::ifstream(session.path() / TrialBoard::kFileName, std::ios::binary)
        .read(reinterpret_cast<char*>(board.get()), sizeof(TrialBoard));
    const int64_t wholeNs = target.hasTimedOut() ? *options.timeoutNs : target.runNs();
    return {status, target.hasTimedOut(), wholeNs, std::move(board)};
}

} // namespace

std::string RunOutcome::describeEnd() const
{
    if (hasHung)
        return fmt::format("was still running after {}, and was ended", formatDuration(wholeNs));
    Trace ended;
    ended.exitStatus = exitStatus;
    return exitStatus == 0 ? "exited with status 0" : describeFailure(ended);
}

ProgramRunner::ProgramRunner(const RecordOptions& options, Job job)
    : m_options(options), m_job(std::move(job)), m_input(options.input, m_job), m_session(labPath())
{
    m_secrets.command(options.command);
}

TargetOptions ProgramRunner::nextTarget() const
{
    m_job.throwIfStopped();
    m_input.checkStillSilent();
    TargetOptions target = static_cast<const TargetOptions&>(m_options);
    target.input = m_input.rewound();
    target.stopsChildrenOfCrash = true;
    target.onOutput = [](std::string_view) {};
    target.onNews = nullptr;
    return target;
}

RunOutcome ProgramRunner::run(std::unique_ptr<TrialBoard> board, std::optional<int64_t> limitNs)
{
    std::string output;
    TargetOptions target = nextTarget();
    target.timeoutNs = limitNs;
    target.onOutput = [&](std::string_view bytes) {
        output += bytes;
        output.erase(0, output.size() - std::min(output.size(), kKeptOutputBytes));
    };
    RunOutcome outcome = runWithBoard(std::move(board), m_session, std::move(target), m_job);
    output = trimmed(output);
    outcome.lastWords = printable(m_secrets.output(output.substr(output.rfind('\n') + 1)));
    return outcome;
}

RecordResult ProgramRunner::record(const fs::path& trace, std::optional<int64_t> limitNs, TrialBoard* board)
{
    RecordOptions options = m_options;
    static_cast<TargetOptions&>(options) = nextTarget();
    options.timeoutNs = limitNs;
    options.output = trace;
    options.onFinishing = nullptr;
    if (board) {
        board->isRecorded = true;
        postBoard(*board, m_session, options);
        // As a layer, the library would get the tracer's own calls, and have them recorded as the program's.
        Environment injected = environmentFor(options);
        injected.inject(m_session.tracer(), m_session.path());
        options.variables.emplace_back("LD_PRELOAD", injected.value("LD_PRELOAD"));
    }
    const std::unique_ptr<Run> recording = runLocally(std::move(options));
    const std::stop_callback onStop(m_job.stop, [&] { recording->stop(); });
    RecordResult result = recording->wait();
    m_job.throwIfStopped();
    return result;
}

RunOutcome runEverywhere(const TargetOptions& options, LiveRemedies remedies)
{
    auto board = std::make_unique<TrialBoard>();
    board->everywhere = remedies;
    return runWithBoard(std::move(board), SessionFolder(labPath()), options, {});
}

} // namespace gapline
