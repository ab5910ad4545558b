#pragma once

#include "collector/inject/tracer/loader.h"

namespace gapline::tracer {

/// A function pointer that records the call and passes it to `real`. `loader` serves the tracer's own calls.
/// Returns `real` itself for Function::Count, or if this function has been wrapped for too many drivers.
void* wrapperFor(Function function, void* real, const Loader& loader);

} // namespace gapline::tracer
