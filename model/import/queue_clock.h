#pragma once

#include "model/format/clock_map.h"
#include "model/import/clock_bounds.h"

namespace gapline {

/// Tracers round their times and shift commands one at a time, so clocks that are this close agree.
inline constexpr int64_t kClocksAgreeNs = 5000;

struct ClockCorrection {
    ClockMap map;
    std::optional<int64_t> errorNs; ///< Unknown if nothing bounds it from above.
};

/// The correction for queues that share a clock. There is none if their times agree with the host's calls, or if no
/// correction makes them agree better. `endsNs` has the sorted ends of their commands.
std::optional<ClockCorrection> correctClock(const QueueBounds& bounds, std::span<const int64_t> endsNs);

/// How far the timestamps break the bounds that are certain, at the worst.
int64_t contradictionOf(const QueueBounds& bounds, const ClockMap& map = {{{}}});

} // namespace gapline
