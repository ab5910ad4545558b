#pragma once

// `compare --commands` for two recorded runs. A command names files, and those may have changed since its run. Timing
// it would then give an answer about some other program, so it is refused.

#include "collector/lab/trial/command_proof.h"
#include "collector/lab/trial/kept_folder.h"
#include "collector/lab/trial/recorded_code.h"

namespace gapline {

/// A recorded run, and the command that is to stand for it.
struct ProvedRun {
    std::string name;
    TargetOptions target;
    RecordedCode code;
    std::optional<int> exitStatus;
    /// Its folder as it left it. It is shown the files from there that have been edited since. It may be null.
    std::shared_ptr<const KeptFolder> kept;

    EarlierFiles earlierFiles() const;
};

/// The files that the two would see with different contents, as "params.py, a.cl and 2 more". Empty if there are none.
std::string describeEditedFiles(const ProvedRun& before, const ProvedRun& after);

/// What can be told without running either. Throws Error, which says what to do.
void checkProvable(const ProvedRun& before, const ProvedRun& after);

/// "Run 2 (./solver) against Run 1 (./solver-old)", with the variables in which they differ, and secrets masked.
std::string describeEdit(const ProvedRun& before, const ProvedRun& after);

/// The result has the rule of an edit. Throws as `proveCommands` does, and Error if a command turns out to run other
/// code than its run did.
CommandProof proveEdit(const ProvedRun& before, const ProvedRun& after, CommandRequest request, const Job& job);

} // namespace gapline
