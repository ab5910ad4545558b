#pragma once

#include "model/analysis/replay.h"
#include "model/analysis/resource.h"
#include "model/analysis/wait_verdict.h"

namespace gapline {

/// For each resource, how much sooner the last command of a range would end if in that range it took no time.
/// Free waits include that those which need not stay are gone, since they also keep the host from working ahead.
ResourceTimes gainsIfFree(const Replay& replay, const TimeRange& range, std::span<const WaitVerdict> waits);

} // namespace gapline
