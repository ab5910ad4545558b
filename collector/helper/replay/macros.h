#pragma once

#include "collector/wire/helper_messages.h"

namespace gapline::helper {

/// Builds and runs a kernel that writes out each macro's text. Throws Error.
std::vector<DriverMacro> askMacros(const AskMacros& request);

} // namespace gapline::helper
