#pragma once

// Counters that see a whole device, and so describe a kernel only while it runs in a loop.

#include "collector/helper/opencl.h"
#include "collector/wire/file_descriptor.h"
#include "collector/wire/helper_messages.h"

#include <functional>

namespace gapline::helper {

struct LoopTime {
    int64_t launches = 0;
    int64_t kernelNs = 0; ///< In all.
    int64_t wallNs = 0;
};

/// Runs the kernel over and over for a while.
using Loop = std::function<LoopTime()>;

/// This process's perf events. Make it before the driver starts its threads, so that those count.
class CpuCounters {
public:
    CpuCounters();
    void read(const Loop& loop, ReplayResult& result) const;

    /// Whether this processor's count of cache misses is of its last cache.
    static bool missesReachMemory();

private:
    std::vector<FileDescriptor> m_events;
    int m_refusal = 0;
};

/// NVML's GPM metrics.
void readNvidiaCounters(const Device& device, const Loop& loop, ReplayResult& result);

} // namespace gapline::helper
