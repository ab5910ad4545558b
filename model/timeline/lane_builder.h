#pragma once

#include "model/timeline/timeline.h"

namespace gapline {

using Extent = std::pair<int64_t, int64_t>;

/// From a command's first stamp to its start. For an unfinished one, from its enqueue to the end of the trace.
std::optional<Extent> waitingExtent(const Trace& trace, const Command& command);

/// From its start to its end. A marker is only the moment of its end.
std::optional<Extent> runningExtent(const Command& command);

std::string titleOfQueue(const Trace& trace, Index index);

std::vector<Lane> buildLanes(const Profile& profile, const Job& job);
std::vector<Lane> sketchLanes(const Profile& profile, const std::vector<LaneSummary>& summaries);

} // namespace gapline
