#pragma once

// What a trace knows of the inside of a launch.

#include "model/analysis/totals.h"

namespace gapline {

struct LaunchFacts {
    KernelResources resources;
    std::optional<Occupancy> occupancy;
    int64_t argumentBytes = 0; ///< Of its buffers and images. Zero if unknown.

    bool isAnyKnown() const
    {
        return resources.registers || resources.spillBytes || resources.privateBytes || resources.localBytes;
    }
};

/// The product of a work size.
int64_t itemsIn(const std::vector<int64_t>& sizes);

/// Nothing is known of kNoIndex, or of a command that is no launch.
LaunchFacts factsOf(const Trace& trace, Index command);

/// "Registers: 16. Spills: 0 B. Unknown: local memory."
std::string summariseFacts(const LaunchFacts& facts);

/// Sentences that set a launch of this length against its device's limits. Empty if those were not measured.
std::string judgeAgainstDevice(const Trace& trace, Index command, int64_t runNs);

/// Of these launches, or of those of their main size, one with half of the time in longer ones and half in shorter
/// ones. It was timed, if a timed one is near. Findings, `tune` and `try` all take this one.
Index typicalLaunchOf(const Trace& trace, std::vector<Index> launches);
/// The same, of the build that holds a kernel's time.
Index typicalLaunchOf(const Trace& trace, const Total& kernel, const TimeRange& range = {});
/// Its number among the launches of kernels with its name, from 1.
int64_t launchNumberOf(const Trace& trace, Index command);

} // namespace gapline
