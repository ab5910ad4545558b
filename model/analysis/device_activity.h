#pragma once

#include "model/trace.h"

namespace gapline {

/// A stretch in which none of a device's queues ran a timed command.
struct Gap {
    int64_t startNs = 0;
    int64_t endNs = 0;
    Index before = kNoIndex; ///< The command whose end begins it, if any.
    Index after = kNoIndex;  ///< The command whose start ends it.
    bool isIdle = true;      ///< False if a command without times may have run in it.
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
    int64_t timedCount = 0;
    std::vector<Gap> gaps;

    int64_t windowNs() const { return endNs - startNs; }
};

/// One for each of the trace's devices.
std::vector<DeviceActivity> measureDevices(const Trace& trace);

/// "41% busy", "at least 3% busy" or "no timed commands".
std::string describeBusyShare(const DeviceActivity& activity);

} // namespace gapline
