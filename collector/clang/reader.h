#pragma once

// Clang's headers are slow to compile, so only the two files behind these functions include them.

#include "collector/wire/clang_messages.h"

namespace gapline::reader {

/// Fills in the tree's text, files and tokens. The standard's macros stay as they are, for the driver to expand.
KernelReading preprocess(const ReadKernel& request);

/// Fills in the rest. Returns why that cannot be done, or else nothing.
std::string parse(const ReadKernel& request, KernelTree& tree);

} // namespace gapline::reader
