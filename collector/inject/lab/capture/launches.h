#pragma once

// Counts the program's launches, and captures the wanted one.

#include "collector/inject/lab/capture/snapshot.h"
#include "collector/wire/capture_board.h"

namespace gapline::capture {

/// Null in a process that `gapline capture` did not start.
CaptureBoard* board();

void noteKernel(const Loader& loader, cl_kernel kernel);

/// Calls `enqueue` exactly once, whatever becomes of the capture, and returns its result.
cl_int launch(const Loader& loader, const Launch& call, const std::function<cl_int()>& enqueue);

} // namespace gapline::capture
