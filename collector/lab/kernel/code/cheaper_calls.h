#pragma once

// Ways to compute a call of a built-in function with less accuracy.

#include "collector/lab/kernel/code/kernel_code.h"

namespace gapline {

/// A pattern for withNodeTexts. Empty unless it is a power with a small exponent that is a multiple of a half.
std::string multipliedOut(const KernelCode& code, NodeId call);
bool hasNativeForm(const KernelCode& code, NodeId call);

} // namespace gapline
