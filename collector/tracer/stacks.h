#pragma once

#include "collector/wire/records.h"

namespace gapline::tracer {

/// The call stack above the function whose canonical frame address is `frame`.
///
/// A stack is unwound once. After that it is recognised by finding the same return addresses in the same stack slots,
/// at the cost of a table probe for each frame.
wire::StackId captureStack(uintptr_t frame);

void forgetStacks();

} // namespace gapline::tracer
