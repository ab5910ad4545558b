#pragma once

// Says why a recording is empty, or why a program that it started is missing from it.

#include "collector/launch/environment.h"
#include "collector/record/intake/intake.h"

#include <filesystem>

namespace gapline {

/// A sentence for each process that the tracer could not get into. If others were recorded, programs that do not
/// mention OpenCL are left out.
std::vector<std::string> explainUntraced(const std::filesystem::path& target, const Intake::Notes& notes,
                                         const Environment& environment, bool recordedAny);

std::string explainNoCalls(const std::filesystem::path& target);
std::string explainNoDriver();
/// For a program that has failed under `ulimit -v`.
std::string explainAddressLimit(size_t bytes);

} // namespace gapline
