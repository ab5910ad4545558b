#pragma once

// A thread's samples as one row of slices: which of the user's functions it was in, and whether it slept.

#include "model/analysis/host_moments.h"
#include "model/store/details.h"

namespace gapline {

/// Samples that touch each other, are in the same function of the user's, and are all asleep or all awake.
struct HostRun {
    TimeRange range;
    HostTimes times;
    Index endSample = 0;
    Index typical = 0; ///< A sample with the stack that has most of the time.
};

/// The run that one of a thread's samples is in.
HostRun runAround(const Trace& trace, Index thread, Index sample);

/// The parts of a range in which its samples were taken: a call, or the time between two calls. Of the rest, the
/// samples say nothing. Parts that are less than `leastBreakNs` apart are joined. Only those in `view` are wanted.
std::vector<TimeRange> sampledPartsOf(const Evidence& evidence, Index thread, const TimeRange& range,
                                      const TimeRange& view, int64_t leastBreakNs);

/// "solve: cg.py:42", or what else is known of a sample's place.
std::string describePlace(const Trace& trace, const Sample& sample);

/// Innermost first, as a call's stack is.
std::vector<Frame> stackOf(const Trace& trace, const Sample& sample);

} // namespace gapline
