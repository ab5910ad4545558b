#pragma once

#include "collector/lab/engine/run_input.h"
#include "collector/lab/kernel/tune.h"
#include "collector/record/run/run.h"

namespace gapline {

struct ProgramTuning {
    RecordOptions record;
    RepeatOptions repeat;
    std::string kernel;           ///< Empty for the one that takes most time.
    std::filesystem::path output; ///< Where the capture is kept, if anywhere.
    bool replacesOutput = false;
};

/// Records the program, captures the typical launch of a kernel, and tunes that. Throws ConsentNeeded, Error and
/// Cancelled.
Tuning tuneProgram(const ProgramTuning& program, const RunInput& input, TuneOptions options, const Job& job);

} // namespace gapline
