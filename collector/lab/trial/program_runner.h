#pragma once

#include "collector/lab/trial/run_input.h"
#include "collector/record/run/run.h"
#include "collector/wire/trial_board.h"
#include "model/secrets/secret_mask.h"

namespace gapline {

/// How one run went.
struct RunOutcome {
    int exitStatus = 0;
    bool hasHung = false;
    int64_t wholeNs = 0;
    std::unique_ptr<TrialBoard> board;
    std::string lastWords; ///< The last line of its output, with secrets masked.

    bool hasFailed() const { return hasHung || isBySignal(exitStatus); }
    /// "was ended by signal 11 (SIGSEGV)".
    std::string describeEnd() const;
};

/// Runs one program again and again with the remedies library in it: away from the terminal, each time with the same
/// input. A run ends with all its children. Every member throws Cancelled once the job is stopped.
class ProgramRunner {
public:
    ProgramRunner(const RecordOptions& options, Job job);

    /// The board says what to apply. `limitNs` is the time after which the program counts as hung.
    RunOutcome run(std::unique_ptr<TrialBoard> board, std::optional<int64_t> limitNs);

    /// Records it into a new file. With a board, the trace shows the calls as its remedies have changed them.
    RecordResult record(const std::filesystem::path& trace, std::optional<int64_t> limitNs,
                        TrialBoard* board = nullptr);

    /// For one more run: with its input at the start, and its output thrown away.
    TargetOptions nextTarget() const;

    /// Knows those of the command line.
    const SecretMask& secrets() const { return m_secrets; }
    const std::filesystem::path& folder() const { return m_session.path(); }

private:
    RecordOptions m_options;
    Job m_job;
    RunInput m_input;
    SessionFolder m_session;
    SecretMask m_secrets = SecretMask::ofEnvironment();
};

/// Runs the program once, on this process's own streams, with these remedies at every site. That tests their guards.
RunOutcome runEverywhere(const TargetOptions& options, LiveRemedies remedies);

} // namespace gapline
