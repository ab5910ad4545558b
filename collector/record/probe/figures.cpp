#include "collector/record/probe/figures.h"

namespace gapline {

std::vector<ProfilingCostRow> bestCostsIn(const std::vector<DriverCosts>& measurements, DeviceId device)
{
    if (measurements.empty())
        return {};
    const DriverCosts best = std::ranges::min(measurements, {}, &DriverCosts::latencyNs);
    std::vector<ProfilingCostRow> rows;
    for (const bool isTransfer : {false, true}) {
        const AddedCost& timed = best.timed[isTransfer];
        const AddedCost& ofQueue = best.ofQueue[isTransfer];
        rows.push_back({device, isTransfer, timed.enqueueNs, timed.roundTripNs, timed.streamNs, best.bareGapNs});
        rows.back().ofQueueNs = {ofQueue.enqueueNs, ofQueue.roundTripNs, ofQueue.streamNs};
    }
    return rows;
}

std::optional<DeviceLimits> bestLimitsIn(const std::vector<DeviceLimits>& measurements)
{
    if (measurements.empty())
        return std::nullopt;
    DeviceLimits best = measurements.front();
    for (const DeviceLimits& other : measurements) {
        best.memoryRate = std::max(best.memoryRate, other.memoryRate);
        best.floatRate = std::max(best.floatRate, other.floatRate);
        best.launchNs = std::min(best.launchNs, other.launchNs);
        for (size_t i = 0; i < best.pinnedRates.size(); ++i) {
            best.pinnedRates[i] = std::max(best.pinnedRates[i], other.pinnedRates[i]);
            best.pageableRates[i] = std::max(best.pageableRates[i], other.pageableRates[i]);
        }
    }
    return best;
}

} // namespace gapline
