#pragma once

// Tells the user's own code from the libraries between it and OpenCL.

#include "collector/symbols/binary_symbols.h"

namespace gapline {

/// The program itself wherever it is installed, unless it is an interpreter, and libraries outside the places where
/// packages put theirs.
bool isUserBinary(const std::string& path, bool isExecutable);

/// Within a user's binary: not a header such as opencl.hpp that was compiled into it, and not the start-up code.
bool isUserSource(const SourcePlace& place);

} // namespace gapline
