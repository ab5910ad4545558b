#pragma once

#include "model/trace/trace.h"

namespace gapline::test {

/// What a timed command costs on a GPU.
inline constexpr int64_t kGpuTimingCostNs = 10'000;

/// Takes the times away from those commands of a simulated run that `--device-timing auto` would not have timed. The
/// tracer's own policy chooses, and learns of each run only when the tracer would.
Trace timedAutomatically(Trace trace, int64_t costNs = kGpuTimingCostNs);

} // namespace gapline::test
