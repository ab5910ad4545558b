#pragma once

#include "collector/lab/engine/result_reader.h"
#include "collector/lab/engine/run_input.h"
#include "collector/lab/sandbox/local_services.h"
#include "collector/lab/sandbox/sandbox.h"
#include "collector/record/run/run.h"
#include "model/secrets/secret_mask.h"

namespace gapline {

/// More runs would have side effects, which the message names. The user has to allow those.
class ConsentNeeded : public Error {
public:
    explicit ConsentNeeded(const std::string& message) : Error("{}", message) {}
};

enum class Purpose : uint8_t {
    Time,
    Check,       ///< It also hashes what the program reads back.
    SlowedCheck, ///< The same, with every time that the program measures made longer.
};

/// How one run went.
struct RunOutcome {
    int exitStatus = 0;
    bool hasHung = false;
    int64_t wholeNs = 0;
    std::unique_ptr<TrialBoard> board;
    RunResults results;
    std::string lastWords; ///< The last line of its output.

    bool hasFailed() const { return hasHung || isBySignal(exitStatus); }
    /// Whether its status is what a shell gives if it cannot find a command, or cannot execute it.
    bool lacksCommand() const { return exitStatus == 126 || exitStatus == 127; }
    /// "was ended by signal 11 (SIGSEGV)".
    std::string describeEnd() const;
    /// A loop is known by the numbers of its commands in a recording. With many more or fewer commands than that had,
    /// as in a loop that runs for a fixed time, those numbers stand for something else.
    void keepLoopsIfNear(uint64_t recordedCount);
};

/// Runs one program again and again with the lab's library in it: in a sandbox, away from the terminal, each time with
/// the same input. A run ends with all its children. Every member throws Cancelled once the job is stopped.
class ProgramRunner {
public:
    /// Throws ConsentNeeded if there is no sandbox, or Error if the program then cannot be shown the earlier files.
    ProgramRunner(const RecordOptions& options, RepeatOptions repeat, const RunInput& input, ResultReader reader,
                  Job job, const EarlierFiles& earlier = {});

    /// The first run. It fills the caches, and sets the time after which later runs count as hung. Throws
    /// ConsentNeeded, as the next does, if the program has reached beyond its sandbox.
    RunOutcome warmUp(std::optional<int64_t> limitNs = std::nullopt);

    /// The board says what to apply.
    RunOutcome run(Purpose purpose, std::unique_ptr<TrialBoard> board = std::make_unique<TrialBoard>());

    /// Records it into a new file. With a board, the trace shows the calls as its remedies have changed them.
    RecordResult record(const std::filesystem::path& trace, TrialBoard* board = nullptr);
    /// The recording that a command such as "try" starts from. `first` is the warm-up. Throws Error if it is of no use.
    RecordResult recordFor(const char* command, const RunOutcome& first);

    /// For one more run: with its input at the start, and its output thrown away.
    TargetOptions nextTarget();

    /// "exited with status 1.", then its last line, and how to rule out the sandbox as the cause.
    std::string explainFailure(const RunOutcome& run) const;

    bool isIsolated() const { return m_sandbox.has_value(); }
    /// Knows those of the program's command line and variables.
    const SecretMask& secrets() const { return m_secrets; }
    /// The program can write here.
    const std::filesystem::path& folder() const { return m_session.path(); }

private:
    void askAboutPeers(const TrialBoard& board) const;
    void tellOnce(const News& news);

    RecordOptions m_options;
    RepeatOptions m_repeat;
    const RunInput& m_input;
    ResultReader m_reader;
    Job m_job;
    SessionFolder m_session;
    Places m_places;
    LocalServices m_services;
    std::optional<Sandbox> m_sandbox;
    SecretMask m_secrets;
    bool m_hasToldNews = false;
    bool m_missesPrograms = false; ///< As a recording has shown. What the tracer cannot enter, the lab cannot either.
};

/// Knows those of the program's command line and variables.
SecretMask secretsOf(const TargetOptions& program);

/// The time after which a run counts as hung, where the first took this long.
int64_t hangLimitAfter(int64_t firstNs);

/// Runs the program once, on this process's own streams, with these remedies at every site. That tests their guards.
RunOutcome runEverywhere(const TargetOptions& options, LiveRemedies remedies);

} // namespace gapline
