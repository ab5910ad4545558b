#pragma once

// Adds the calling thread's Python frames to a stack.

#include "collector/wire/records.h"

#include <atomic>

namespace gapline::inject::tracer {

/// Whether this process has an interpreter whose frames can be read.
inline constinit std::atomic<bool> g_hasPython{false};

/// Looks for an interpreter, and records what it finds. Call it when binaries have been loaded.
void findPython();

/// The stack of these native frames and the thread's Python frames. It is `native` if the thread has none.
wire::StackId addPythonFrames(wire::StackId native);

/// In a new child, whose recording knows nothing yet.
void forgetPython();

} // namespace gapline::inject::tracer
