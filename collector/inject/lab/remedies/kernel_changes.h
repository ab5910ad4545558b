#pragma once

// The remedy that launches a kernel in another shape, or its twin in its place, and the guard of each launch.

#include "collector/inject/lab/call.h"
#include "collector/inject/lab/launch.h"

#include <functional>

namespace gapline::inject::lab {

/// Makes the program's enqueue call with this kernel and these sizes.
using EnqueueLaunch = std::function<cl_int(const Launch&)>;

/// Enqueues the launch as the trial changes it. Where the guard declines, it is enqueued as it is.
cl_int enqueueWithChange(const Call& call, const Launch& launch, const EnqueueLaunch& enqueue);

} // namespace gapline::inject::lab
