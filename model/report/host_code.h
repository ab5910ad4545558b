#pragma once

#include "model/kernel/tuning.h"

namespace gapline {

/// What the host has to do for a rewritten kernel, in C or for PyOpenCL. Empty if it stays as it is.
std::string hostCodeFor(const Tuning& tuning, const RewrittenKernel& kernel);

} // namespace gapline
