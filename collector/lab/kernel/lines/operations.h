#pragma once

#include "collector/lab/kernel/code/kernel_code.h"
#include "model/kernel/lines.h"

namespace gapline {

/// The arithmetic of one evaluation of the node itself. Each lane of a vector counts, and a multiply-add counts twice.
/// Comparisons, conversions and the address of an element do not count.
LineWork operationsOf(const KernelCode& code, NodeId node);

/// Whether it calls a function such as exp or sqrt, with its full accuracy.
bool isMathCall(const KernelCode& code, NodeId node);

} // namespace gapline
