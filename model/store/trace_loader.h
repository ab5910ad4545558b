#pragma once

#include "model/store/lane_summary.h"

namespace gapline {

/// Reads a trace, finished or not. Throws Error for a file that is none or is damaged, and Cancelled on request.
Trace loadTrace(std::shared_ptr<const TraceSource> source, const Job& job = {});
Trace loadTrace(const std::string& path, const Job& job = {});

/// A trace cut into ranges of time, so that each can be loaded by itself.
struct TraceRanges {
    /// A loaded sample takes about the memory of this many calls.
    static constexpr int64_t kCallsPerSample = 2;

    int64_t callCount = 0;
    int64_t sampleCount = 0;
    TimeRange calls{0, 0};         ///< From about the first call or sample to about the last.
    std::vector<TimeRange> ranges; ///< In order, and covering all time. None if the trace needs no cutting.
};
/// Into ranges whose calls and samples take at most about the memory of this many calls. Beyond counting, it reads a
/// few thousand rows, however large the trace is.
TraceRanges cutIntoRanges(const TraceSource& source, int64_t mostCalls);

/// Only the calls that start in the range, with their commands. The rest of the run counts as a pause, so that
/// nothing is called safe or leaked for want of it.
Trace loadTraceRange(std::shared_ptr<const TraceSource> source, const TimeRange& range, const Job& job = {});

/// For those that read the file's rows by themselves: throws whatever `loadTrace` would.
void checkTrace(std::shared_ptr<const TraceSource> source, const Job& job = {});

/// Only the small tables: who ran what on which device, but no calls, commands or objects. A large, finished trace
/// also has a summary of each lane.
std::pair<Trace, std::vector<LaneSummary>> loadOutline(std::shared_ptr<const TraceSource> source);

} // namespace gapline
