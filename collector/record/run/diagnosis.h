#pragma once

// Says why a program that was started is missing from a recording.

#include "collector/launch/environment.h"
#include "collector/record/intake/intake.h"

#include <filesystem>

namespace gapline {

/// A sentence for each process that the tracer could not get into, and that mentions OpenCL or was seen with a driver.
/// If nothing was recorded, also for each program that no library can be preloaded into.
std::vector<std::string> explainUntraced(const std::filesystem::path& target, const Intake::Notes& notes,
                                         const Environment& environment, bool recordedAny);

} // namespace gapline
