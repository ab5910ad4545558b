#pragma once

// What a device's driver takes to hand work over, as this trace shows it.

#include "model/analysis/dependencies.h"

namespace gapline {

/// The lags around some timed commands.
struct LagSamples {
    std::vector<int64_t> launchNs;       ///< On an idle queue, from the start of the enqueue to that of the command.
    std::vector<int64_t> chainNs;        ///< From the end of the work before, for a command that was waiting.
    std::vector<int64_t> wakeNs;         ///< From the end of the work to the return of a wait for it.
    std::vector<int64_t> blockingWakeNs; ///< The same for a blocking enqueue.
    std::vector<int64_t> enqueueNs;      ///< Of an enqueue that does not block.

    void add(const LagSamples& other);
};

/// Kernels and transfers have different lags, and so have commands that were timed and those that were not.
struct DeviceLags {
    enum Class : uint8_t { TimedKernel, TimedTransfer, EstimatedKernel, EstimatedTransfer, ClassCount };

    static Class classOf(const Command& command);

    std::array<LagSamples, ClassCount> classes;
};

/// For each device. First launches are left out.
std::vector<DeviceLags> measureLags(const Trace& trace, const Dependencies& dependencies);

/// The medians of those lags.
class UsualLags {
public:
    struct Lags {
        int64_t launchNs = 0;
        int64_t chainNs = 0;
        int64_t wakeNs = 0;
        int64_t enqueueNs = 0;
        int64_t warmLaunchNs = 0; ///< With nothing to compile or allocate, as is the next.
        int64_t warmEnqueueNs = 0;
        bool hasSeenChain = false;
    };

    UsualLags(const Trace& trace, const Dependencies& dependencies);

    const Lags& of(const Command& command) const
    {
        return m_lags[m_trace.deviceOf(command)][DeviceLags::classOf(command)];
    }

    /// Whether it is its kernel's first at its work-group size. A driver may compile the kernel then.
    bool isFirstLaunch(Index command) const { return m_isFirstLaunch[command]; }

private:
    const Trace& m_trace;
    std::vector<bool> m_isFirstLaunch;
    std::vector<std::array<Lags, DeviceLags::ClassCount>> m_lags;
};

/// Null if the driver did not profile the command for Gapline, or its device's costs are not known.
const ProfilingCost* profilingCostOf(const Trace& trace, const Command& command);

/// What the tracer adds to one call beyond its recorded spans.
struct FixedCost {
    int64_t insideNs = 0; ///< Half of the two clock reads falls inside the call's times.
    int64_t aroundNs = 0;
};

FixedCost fixedCostOf(const Trace& trace, const Call& call);

/// A call's duration without the tracer's part of it, and without what profiling its command adds.
int64_t untracedNsOf(const Trace& trace, const Call& call);

/// How much of a command's measured time is due to measuring it.
int64_t stretchOf(const Trace& trace, const Command& command);

} // namespace gapline
