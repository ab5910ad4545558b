#pragma once

#include "collector/inject/lab/capture/snapshot.h"

namespace gapline::inject::lab {

/// Counts a launch on the capture's board, and captures it if it is the wanted one. It calls `enqueue` exactly once,
/// whatever becomes of the capture, and returns its result.
cl_int countAndCapture(const Loader& loader, const Launch& launch, const std::function<cl_int()>& enqueue);

} // namespace gapline::inject::lab
