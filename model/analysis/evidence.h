#pragma once

#include "model/analysis/bystanders.h"
#include "model/analysis/gap_causes.h"
#include "model/analysis/parts.h"
#include "model/analysis/usual_lags.h"

namespace gapline {

/// A command's time from queued to start. The three add up to that.
struct WaitSplit {
    int64_t behindNs = 0; ///< While its device ran other work, which is no fault.
    int64_t idleNs = 0;
    int64_t untimedNs = 0; ///< While commands without times may have run.
};

/// A trace with what can be measured in it: all that the rules judge by.
struct Evidence {
    explicit Evidence(Trace loaded, const Job& job = {});
    Evidence(const Evidence&) = delete;
    Evidence& operator=(const Evidence&) = delete;

    /// Nothing for a command without a start.
    std::optional<WaitSplit> splitWait(Index command) const;
    const DeviceActivity& activityOf(const Command& command) const { return devices[trace.deviceOf(command)]; }
    const Gap& gap(const Item& item) const { return devices[item.device].gaps[item.index]; }
    /// For a command, from its first known time to its last.
    TimeRange extentOf(const Item& item) const;

    /// Whether a transfer's host memory lies in a mapped buffer that the driver has allocated.
    bool isPinned(Index command) const { return m_isPinned[command]; }
    /// Whether the driver copies a transfer's data through a staging area, outside the command's own times.
    bool isStaged(Index command) const;

    /// From the first call to the last, without pauses.
    int64_t runNs() const { return unpausedNs({trace.startNs, trace.endNs}); }
    /// A pause counts from when the commands that were enqueued before it are over.
    int64_t unpausedNs(const TimeRange& range) const;
    /// Time in which commands without times may have run, without pauses.
    int64_t untimedIn(const DeviceActivity& activity, const TimeRange& range) const;
    /// The same, on the device that has most.
    int64_t mostUntimedIn(const TimeRange& range) const;
    /// How much the totals of kernels and transfers may lack. Like them, it counts queues that overlap twice.
    int64_t allUntimedIn(const TimeRange& range) const;
    /// The causes to which a device's idle time is put down while the program waits for work.
    CauseTimes idleForWork(const DeviceActivity& activity, const TimeRange& range) const;
    /// Those of the rest of its idle time.
    CauseTimes idleBesideWaiting(const DeviceActivity& activity, const TimeRange& range, const Job& job = {}) const;
    /// Its active period without pauses and the wait for work, which is what that time is a share of.
    int64_t activeNsOf(const DeviceActivity& activity, const TimeRange& range) const;
    /// Whether so many commands have no times, not even estimated ones, that a replay would show nothing.
    bool lacksTimes() const;
    /// Whether its figures rest on estimated times, or on a sample.
    bool isEstimated() const { return trace.estimatedCount > 0 || lacksTimes(); }

    Trace trace;
    Threads threads;
    Bystanders bystanders;
    Dependencies dependencies;
    GapCauses causes;
    std::vector<DeviceActivity> devices;
    UsualLags lags;
    Service service;
    std::vector<Part> parts;
    TimeRange work{0, 0}; ///< Over all devices' windows. Empty if no command has times.

private:
    std::vector<TimeRange> m_blindSpans;
    std::vector<bool> m_isPinned;
};

} // namespace gapline
