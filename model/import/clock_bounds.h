#pragma once

// What the host's calls in an imported trace say about its device times.

#include "model/trace/trace.h"

namespace gapline {

/// A call that returns sooner than this shows no sign of having waited.
inline constexpr int64_t kLeastBlockingNs = 20'000;

/// A timestamp of a command, and a time on the host that lies to one side of it.
struct StampBound {
    int64_t stampNs = 0;
    int64_t hostNs = 0;
};

/// A call that seems to have waited for a command, though the source does not say for which, or whether at all.
struct LikelyWait {
    int64_t commandEndNs = 0;
    TimeRange call;
    bool isOwnCommand = false; ///< The call is a read or a map, so no other command can explain its length.
};

struct QueueBounds {
    std::vector<StampBound> floors;   ///< A command's first timestamp, and the start of its enqueue.
    std::vector<StampBound> ceilings; ///< END, and the return of a call that certainly waited for it.
    std::vector<StampBound> queued;   ///< QUEUED, and the return of its enqueue. Some drivers break this one.
    std::vector<LikelyWait> likelyWaits;
};

struct ClockBounds {
    std::vector<QueueBounds> queues;
    /// How far commands precede their enqueues at least, among those whose calls cannot be told apart.
    int64_t unlinkedLeadNs = 0;
};

/// `isWhole` says that no record of the source was lost, so that counting calls and commands proves something.
/// A blocking write gives no bound, since it may return as soon as the driver has a copy of the data.
ClockBounds findClockBounds(const Trace& trace, bool isWhole);

} // namespace gapline
