#pragma once

// The fields that the JSON of a report and of a tuning have in common.

#include "model/kernel/device_limits.h"
#include "model/kernel/occupancy.h"
#include "model/report/json.h"

namespace gapline {

inline void writeKernelFacts(Json& json, const KernelResources& kernel, const std::optional<Occupancy>& occupancy)
{
    json.number("registers", kernel.registers);
    json.number("spill_bytes", kernel.spillBytes);
    json.number("local_bytes", kernel.localBytes);
    json.number("private_bytes", kernel.privateBytes);
    json.real("occupancy", occupancy ? std::optional(occupancy->share) : std::nullopt);
    json.text("occupancy_limit", occupancy ? nameOf(occupancy->limiter) : "");
}

inline void writeDeviceLimits(Json& json, const std::optional<DeviceLimits>& limits)
{
    if (!limits)
        return json.number("device_limits", std::nullopt);
    json.object("device_limits", [&] {
        json.number("memory_bytes_per_s", limits->memoryRate);
        json.number("flops", limits->floatRate);
        json.number("launch_ns", limits->launchNs);
        json.number("pinned_write_bytes_per_s", limits->pinnedRates[0]);
        json.number("pinned_read_bytes_per_s", limits->pinnedRates[1]);
        json.number("pageable_write_bytes_per_s", limits->pageableRates[0]);
        json.number("pageable_read_bytes_per_s", limits->pageableRates[1]);
    });
}

} // namespace gapline
