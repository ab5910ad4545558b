#pragma once

#include "collector/inject/core/loader.h"

namespace gapline::inject {

/// A function pointer that takes calls of `real` to the dispatcher. `loader` serves this library's own calls.
/// Returns `real` itself for Function::Count, or if this function has been wrapped for too many drivers.
void* wrapperFor(Function function, void* real, const Loader& loader);

} // namespace gapline::inject
