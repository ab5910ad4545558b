#pragma once

#include "collector/inject/core/thread_context.h"
#include "collector/wire/records.h"

namespace gapline::inject::tracer {

/// The call stack above an entry, with its Python frames. Each stack is recorded when it is first seen.
wire::StackId captureStack(Entry entry);

void forgetStacks();

} // namespace gapline::inject::tracer
