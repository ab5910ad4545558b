#pragma once

#include "collector/lab/engine/program_runner.h"
#include "collector/lab/kernel/tune.h"
#include "model/profile/profile.h"

namespace gapline {

struct ProgramTuning {
    RecordOptions record;
    RepeatOptions repeat;
    std::string kernel;                  ///< Empty for the one that takes most time.
    std::filesystem::path captureOutput; ///< Where the capture is kept, if anywhere.
    std::filesystem::path traceOutput;   ///< The same for the recording, with the tuning in it.
    bool replacesOutput = false;
};

/// Records the program, captures the typical launch of a kernel, and tunes that. Throws ConsentNeeded, Error and
/// Cancelled.
Tuning tuneProgram(const ProgramTuning& program, const RunInput& input, TuneOptions options, const Job& job);

/// Runs the program, in a sandbox where there is one, and captures the launch that is this command of its trace. If
/// the kernel came from a cached binary, it runs once more. Throws Error and Cancelled.
void captureLaunch(const RecordOptions& program, const Trace& trace, Index launch, const std::filesystem::path& output,
                   const Job& job);

/// To replay in the program's environment, and to write patches from its folder.
TuneOptions forProgram(TuneOptions options, const TargetOptions& program);

/// Adds what the recording shows of the tuned launch.
void addRecording(Tuning& tuning, const Profile& profile, Index launch);

} // namespace gapline
