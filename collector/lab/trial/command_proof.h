#pragma once

// `gapline compare --commands`: the experiment for the user's own edit.

#include "collector/record/run/run.h"
#include "model/compare/comparison.h"

namespace gapline {

struct CommandRequest {
    RecordOptions options; ///< All but the command.
    std::string before;    ///< For the shell, as is the next.
    std::string after;
    RepeatOptions repeat;
    bool isGate = false;
    std::optional<double> limitShare; ///< The slowdown that a gate has to decide on.
};

struct CommandProof {
    FixTrial result;
    /// Of one recording of each. Nothing if either failed, or made no OpenCL call.
    std::optional<Comparison> changes;
    std::vector<std::string> quotes; ///< As in RecordResult.
};

/// Throws ConsentNeeded, Cancelled, or Error if the earlier command does not run.
CommandProof proveCommands(const CommandRequest& request, const Job& job);

} // namespace gapline
