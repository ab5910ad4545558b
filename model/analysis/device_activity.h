#pragma once

#include "model/analysis/cause.h"
#include "model/analysis/dependencies.h"

namespace gapline {

/// A stretch in which none of a device's queues ran a timed command. One that is idle can follow one that is not.
struct Gap {
    int64_t startNs = 0;
    int64_t endNs = 0;
    int64_t idleBeforeNs = 0;     ///< In the device's earlier gaps.
    int64_t notBusyBeforeNs = 0;  ///< The same, with those that are not idle.
    Index before = kNoIndex;      ///< The command whose end begins it, if any.
    Index after = kNoIndex;       ///< The command whose start ends it. For the last gap of all, `before`.
    bool isIdle = true;           ///< False if a command without times may have run in it.
    Cause cause = Cause::Unknown; ///< Its largest.

    int64_t lengthNs() const { return endNs - startNs; }
};

/// How a device spent its window, from its first command's QUEUED to its last command's END.
/// busyNs + idleNs + untimedNs is the window exactly. Markers and barriers count for nothing.
struct DeviceActivity {
    int64_t startNs = 0;
    int64_t endNs = 0;
    int64_t busyNs = 0;
    int64_t kernelNs = 0; ///< With a kernel running. Where kernels and transfers overlap, both count the time.
    int64_t transferNs = 0;
    int64_t idleNs = 0;
    int64_t untimedNs = 0;
    int64_t commandCount = 0;
    int64_t timedCount = 0;     ///< With those whose times are estimated,
    int64_t estimatedCount = 0; ///< which are these.
    /// Commands that never finished, and that nothing waited for while others ran. They hold nothing up, so they count
    /// for nothing here. The device may still have been busy with them.
    int64_t abandonedCount = 0;
    CauseTimes idleByCause;
    std::vector<Gap> gaps;

    int64_t windowNs() const { return endNs - startNs; }

    /// Those that reach into the range.
    std::span<const Gap> gapsIn(const TimeRange& range) const;
    int64_t idleIn(const TimeRange& range) const;
    int64_t busyIn(const TimeRange& range) const;
    int64_t untimedIn(const TimeRange& range) const;
    /// The gap that this command ends, if any.
    const Gap* gapBefore(const Trace& trace, Index command) const;
};

/// One for each of the trace's devices, still without causes.
std::vector<DeviceActivity> measureDevices(const Trace& trace, const Dependencies& dependencies);

} // namespace gapline
