#include "model/analysis/cost_check.h"

#include "model/analysis/policy.h"

namespace gapline {

Trace withCheckedCosts(Trace trace)
{
    std::vector<std::vector<int64_t>> turnaroundsNs(trace.devices.size());
    std::vector<int64_t> lastEndNs(trace.devices.size(), kNoTime);
    for (const Command& command : trace.commands) {
        if (!command.isWork())
            continue;
        const Index device = trace.deviceOf(command);
        const int64_t previousNs = std::exchange(lastEndNs[device], command.ns[End]);
        if (command.hasRun() && previousNs != kNoTime && command.ns[End] > previousNs)
            turnaroundsNs[device].push_back(command.ns[End] - previousNs);
    }
    for (Index i = 0; i < trace.devices.size(); ++i) {
        Device& device = trace.devices[i];
        const std::optional<ProfilingCost>& cost = device.profilingCosts[0];
        if (!cost || std::ssize(turnaroundsNs[i]) < policy::kManyRepeats)
            continue;
        // Each of these is paid for each timed command, so none can exceed the time from one's end to the next's.
        const int64_t claimedNs = std::max({cost->bareGapNs, cost->streamNs, cost->enqueueNs});
        // Tiny commands in another process need not cost exactly what the run's do.
        if (claimedNs > policy::kClearFactor * median(std::move(turnaroundsNs[i]))) {
            device.profilingCosts = {};
            device.profiledQueueCosts = {};
        }
    }
    return trace;
}

} // namespace gapline
