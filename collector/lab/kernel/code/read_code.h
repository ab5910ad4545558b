#pragma once

#include "collector/lab/kernel/code/kernel_code.h"
#include "collector/launch/environment.h"
#include "collector/wire/captured_launch.h"

#include <stop_token>

namespace gapline {

/// A launch's code, as far as it can be known.
struct ReadCode {
    std::optional<KernelCode> code;
    std::string gap; ///< Why there is none, as a clause.
    /// What to build. If a header has changed since the capture, this has the captured one expanded into its source.
    CapturedProgram program;
};

/// Has Clang read it, with the macros of the driver that would build it. Throws only Cancelled.
ReadCode readCode(const CapturedLaunch& launch, const Environment& environment, const std::stop_token& stop = {});

/// Build options, each with its value: "-D N=3" becomes "-DN=3".
std::vector<std::string> splitBuildOptions(std::string_view options);

/// Those that still apply to a source after preprocessing.
std::vector<std::string> optionsAfterPreprocessing(std::string_view options);

/// Whether its file is gone, or has another text now.
bool hasChanged(const CapturedHeader& header);

} // namespace gapline
