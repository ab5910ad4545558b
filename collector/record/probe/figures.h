#pragma once

// The best of several measurements.

#include "collector/wire/helper_messages.h"
#include "model/format/rows.h"

namespace gapline {

/// The costs of the measurement in which the driver was quickest. A cost is a difference of two times, so the least
/// cost is not the best one. Empty if there is none.
std::vector<ProfilingCostRow> bestCostsIn(const std::vector<DriverCosts>& measurements, DeviceId device);

/// The best that each limit has reached in any of them, since other load only ever slows a device down.
std::optional<DeviceLimits> bestLimitsIn(const std::vector<DeviceLimits>& measurements);

} // namespace gapline
