#pragma once

#include "collector/wire/captured_launch.h"

namespace gapline {

/// Why the kernel may behave differently in work-groups of another size, such as "it uses get_local_id". Empty only if
/// it cannot. Included files are read from the program's folder and its -I options.
std::string howItObservesGroups(const CapturedProgram& program, const std::string& kernel);

} // namespace gapline
