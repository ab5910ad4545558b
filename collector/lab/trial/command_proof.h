#pragma once

// `gapline compare --commands`: the experiment for the user's own edit.

#include "collector/lab/sandbox/layer.h"
#include "collector/record/run/run.h"
#include "model/compare/comparison.h"

namespace gapline {

/// Where one of the commands runs, if not as the options say.
struct CommandPlace {
    std::filesystem::path folder;
    std::vector<std::pair<std::string, std::string>> variables;
    EarlierFiles earlierFiles;
};

struct CommandRequest {
    RecordOptions options; ///< All but the command.
    std::string before;    ///< For the shell, as is the next.
    std::string after;
    RepeatOptions repeat;
    bool isGate = false;
    std::optional<double> limitShare; ///< The slowdown that a gate has to decide on.
    CommandPlace beforePlace;
    CommandPlace afterPlace;
    FixTrial subject; ///< The result's rule and fix.
    /// If set, it gets a recording of each before any timing, or null for one that failed. It may throw.
    std::function<void(const Profile* before, const Profile* after)> checkRecordings;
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
