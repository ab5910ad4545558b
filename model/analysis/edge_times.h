#pragma once

// What the lag of one edge of a replay is spent on.

#include "model/analysis/replay.h"
#include "model/analysis/resource.h"

namespace gapline {

/// They add up to the recorded length of the edge, as far as it lies in a range.
struct EdgeTimes {
    int64_t pausedNs = 0;
    int64_t tracingNs = 0;
    int64_t untimedNs = 0;
    int64_t commandNs = 0;    ///< While a command holds the edge up: it has the device, or its data is being staged.
    Index command = kNoIndex; ///< That command.
    int64_t ownNs = 0;        ///< The rest: the host's time on a Host edge, and overhead on any other.
};

EdgeTimes splitEdge(const Replay& replay, const ReplayGraph::Edge& edge, Index to, const TimeRange& range);

/// Kernels or Transfers.
Resource resourceOf(const Command& command);

} // namespace gapline
