#include "collector/lab/engine/program_runner.h"

#include "collector/lab/sandbox/recent_files.h"
#include "collector/launch/install_paths.h"
#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/trace/trace.h"

#include <fstream>

namespace fs = std::filesystem;

namespace gapline {
namespace {

constexpr size_t kLastWordsBytes = 300;
constexpr size_t kMostOutputBytes = size_t{256} << 20;
// A run counts as hung after this long, and that many times as long as the first took.
constexpr int64_t kLeastLimitNs = 20'000'000'000;
constexpr int64_t kHangFactor = 5;
/// One command more or less in this many leaves a loop's time as good as it was.
constexpr uint64_t kCommandsForEachOther = 50;

/// Keeps a run's two streams apart, and the end of both together.
struct OutputTaker {
    std::string output;
    std::string errorOutput;
    std::string tail;

    void take(std::string& stream, std::string_view bytes)
    {
        tail += bytes;
        tail.erase(0, tail.size() - std::min(tail.size(), kLastWordsBytes));
        if (stream.size() <= kMostOutputBytes)
            stream += bytes;
    }

    bool isCut() const { return output.size() > kMostOutputBytes; }

    std::string lastLine() const
    {
        const std::string_view text = trimmed(tail);
        return std::string(text.substr(text.rfind('\n') + 1));
    }
};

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

void RunOutcome::keepLoopsIfNear(uint64_t recordedCount)
{
    const auto [fewer, more] = std::minmax(recordedCount, results.commandCount);
    if (more - fewer <= recordedCount / kCommandsForEachOther)
        return;
    for (TrialBoard::Loop& loop : board->loops)
        loop.startNs = 0;
}

ProgramRunner::ProgramRunner(const RecordOptions& options, RepeatOptions repeat, const RunInput& input,
                             ResultReader reader, Job job, const EarlierFiles& earlier)
    : m_options(options), m_repeat(std::move(repeat)), m_input(input), m_reader(std::move(reader)),
      m_job(std::move(job)), m_session(labPath()), m_places(options), m_secrets(secretsOf(options))
{
    std::string cause = m_repeat.isFromDialog ? "it is switched off" : "--no-isolation says so";
    try {
        if (m_repeat.isolates)
            m_sandbox.emplace(options, folder());
    } catch (const Error& error) {
        cause = fmt::format("this system does not allow one ({})", error.what());
    }
    if (m_sandbox)
        m_sandbox->showEarlier(earlier);
    else if (!earlier.empty())
        throw Error(
            "only a sandbox can show a program its earlier files, and there is none, because {}. For OLD, give the "
            "command of a copy that still has the earlier program",
            cause);
    if (!m_sandbox && !m_repeat.allowsSideEffects)
        throw ConsentNeeded(
            fmt::format("the program would run many times without a sandbox, because {}. Each run would "
                        "really change the files that it writes",
                        cause));
}

TargetOptions ProgramRunner::nextTarget()
{
    m_job.throwIfStopped();
    m_input.checkStillSilent();
    TargetOptions target = static_cast<const TargetOptions&>(m_options);
    target.input = m_input.rewound();
    target.stopsChildrenOfCrash = true;
    target.launcher = m_sandbox ? &*m_sandbox : nullptr;
    target.onOutput = [](std::string_view) {};
    target.onNews = [this](const News& news) { tellOnce(news); };
    return target;
}

void ProgramRunner::tellOnce(const News& news)
{
    const bool isWait = news.kind == News::Kind::WaitingForChildren;
    if (isWait && m_options.onNews && !std::exchange(m_hasToldNews, true))
        m_options.onNews({News::Kind::Other, news.text + ". Each run lasts until its children have ended too"});
}

void ProgramRunner::askAboutPeers(const TrialBoard& board) const
{
    if (m_repeat.allowsSideEffects)
        return;
    for (const TrialBoard::Peer& peer : board.peers) {
        if (peer.hash == 0)
            return;
        const std::string outsider = m_services.describeOutsider({peer.address.data(), peer.address.size()});
        if (!outsider.empty())
            throw ConsentNeeded(
                fmt::format("the program talks to {}, which no sandbox covers. What it does there would "
                            "happen again in each of many runs",
                            printable(outsider)));
    }
    throw ConsentNeeded("the program talks to more peers than Gapline can check. What it does there would happen again "
                        "in each of many runs");
}

SecretMask secretsOf(const TargetOptions& program)
{
    SecretMask secrets = SecretMask::ofEnvironment();
    for (const auto& [name, value] : program.variables)
        secrets.noteVariable(fmt::format("{}={}", name, value));
    secrets.command(program.command);
    return secrets;
}

int64_t hangLimitAfter(int64_t firstNs)
{
    return kLeastLimitNs + kHangFactor * firstNs;
}

RunOutcome ProgramRunner::warmUp(std::optional<int64_t> limitNs)
{
    const std::optional<int64_t> chosenNs = m_repeat.limitNs;
    // A first run may have to compile, so it gets more time.
    if (!chosenNs && limitNs)
        m_repeat.limitNs = kHangFactor * *limitNs;
    RunOutcome first = run(Purpose::Time);
    m_repeat.limitNs = chosenNs.value_or(hangLimitAfter(first.wholeNs));
    return first;
}

RunOutcome ProgramRunner::run(Purpose purpose, std::unique_ptr<TrialBoard> board)
{
    OutputTaker taker;
    TargetOptions target = nextTarget();
    target.onOutput = [&](std::string_view bytes) { taker.take(taker.output, bytes); };
    target.onErrorOutput = [&](std::string_view bytes) { taker.take(taker.errorOutput, bytes); };
    target.isSlowed = board->stretchesDeviceTimes = purpose == Purpose::SlowedCheck;
    target.timeoutNs = m_repeat.limitNs;
    if (target.isSlowed && target.timeoutNs)
        *target.timeoutNs *= kHangFactor;
    board->checksResults = purpose != Purpose::Time;
    std::optional<RecentFiles> recent;
    if (!m_sandbox)
        recent.emplace(m_places);

    RunOutcome outcome = runWithBoard(std::move(board), m_session, std::move(target), m_job);
    askAboutPeers(*outcome.board);
    if (m_sandbox && m_sandbox->isFull())
        throw Error("there is no space left for the program's files in {}. Set TMPDIR to a folder with more room",
                    m_sandbox->scratch().parent_path().string());
    outcome.lastWords = printable(m_secrets.output(taker.lastLine()));
    RunResults& results = outcome.results = RunResults(outcome.exitStatus, *outcome.board);
    results.isSlowed = purpose == Purpose::SlowedCheck;
    results.missesPrograms = m_missesPrograms;
    results.output = taker.isCut() ? Content{.kind = Content::Kind::Unreadable} : m_reader.readText(taker.output);
    results.errorOutput = m_reader.readLog(std::move(taker.errorOutput));
    if (const std::optional<WrittenFiles> files = m_sandbox ? m_sandbox->writtenFiles() : recent->writtenFiles())
        results.files = m_reader.readFiles(*files, m_places.working);
    return outcome;
}

std::string ProgramRunner::explainFailure(const RunOutcome& run) const
{
    std::string text = run.describeEnd() + '.';
    if (!run.lastWords.empty())
        text += fmt::format(" Its last line was \"{}\".", run.lastWords);
    if (run.lacksCommand())
        text += " That status means that a command was not found, or cannot be executed. Check its name and its path.";
    else if (m_sandbox)
        text += fmt::format(" If it does that only here, the sandbox is in its way: {}.",
                            m_repeat.isFromDialog ? "switch it off in the dialog" : "see --no-isolation");
    return text;
}

RecordResult ProgramRunner::record(const fs::path& trace, TrialBoard* board)
{
    RecordOptions options = m_options;
    static_cast<TargetOptions&>(options) = nextTarget();
    options.timeoutNs = kHangFactor * m_repeat.limitNs.value();
    options.output = trace;
    options.onFinishing = nullptr;
    options.onPause = nullptr;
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
    m_missesPrograms |= result.missesPrograms;
    return result;
}

RecordResult ProgramRunner::recordFor(const char* command, const RunOutcome& first)
{
    RecordResult result = record(folder() / "before.gapline");
    if (!result.failure.empty())
        throw Error("{}", result.failure);
    if (!result.isUseful)
        throw Error("there is nothing to {}. {}{}", command, result.warnings.empty() ? "" : result.warnings.back(),
                    first.exitStatus != 0 ? " The program " + explainFailure(first) : "");
    return result;
}

RunOutcome runEverywhere(const TargetOptions& options, LiveRemedies remedies)
{
    auto board = std::make_unique<TrialBoard>();
    board->everywhere = remedies;
    return runWithBoard(std::move(board), SessionFolder(labPath()), options, {});
}

} // namespace gapline
