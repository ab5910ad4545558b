#pragma once

#include "model/analysis/dependencies.h"
#include "model/analysis/device_activity.h"
#include "model/analysis/threads.h"

#include <functional>

namespace gapline {

/// A stretch of a gap with one cause.
struct IdlePiece {
    Cause cause = Cause::Unknown;
    TimeRange range;
    Index call = kNoIndex; ///< The call that the thread was in, or the last before.
    Index next = kNoIndex; ///< For host code, the call that follows it.
};

/// A gap, by the state of the command that ends it. Each stage may be empty.
struct GapStages {
    IdlePiece host;       ///< Before it is enqueued. Only a walk gives its causes.
    IdlePiece enqueueing; ///< In its call, where the trace lacks its QUEUED.
    IdlePiece dependent;
    IdlePiece ready;
    IdlePiece submitted;

    auto afterHost() const { return std::array{enqueueing, dependent, ready, submitted}; }
};

/// Gives every idle nanosecond its cause, by the command that ends the gap and the thread that enqueues it.
class GapCauses {
public:
    GapCauses(const Trace& trace, const Threads& threads, const Dependencies& dependencies)
        : m_trace(trace), m_threads(threads), m_dependencies(dependencies)
    {
    }

    /// Visits pieces that cover an idle gap exactly, as far as it lies in the range, in order.
    void walk(const Gap& gap, const TimeRange& range, const std::function<void(const IdlePiece&)>& visit) const;

    GapStages stagesOf(const Gap& gap) const;

    CauseTimes sum(const DeviceActivity& activity, const TimeRange& range, const Job& job = {}) const;

    /// Fills in the causes of the device and of each of its gaps.
    void explain(DeviceActivity& activity, const Job& job) const;

private:
    void walkHost(const Command& command, const TimeRange& range,
                  const std::function<void(const IdlePiece&)>& visit) const;

    const Trace& m_trace;
    const Threads& m_threads;
    const Dependencies& m_dependencies;
};

} // namespace gapline
