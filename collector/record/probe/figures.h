#pragma once

// The figures in what the probe has printed, and the best of several measurements.

#include "model/format/rows.h"
#include "model/kernel/device_limits.h"

namespace gapline {

/// The costs of the measurement in which the driver was quickest. A cost is a difference of two times, so the least
/// cost is not the best one. Empty if no answer has costs.
std::vector<ProfilingCostRow> bestCostsIn(const std::vector<std::string>& answers, DeviceId device);

/// The best that each limit has reached in any of them, since other load only ever slows a device down.
std::optional<DeviceLimits> bestLimitsIn(const std::vector<std::string>& answers);

/// The share of its time for which the probe waited for cores that others held. 1 if it did not get to say.
double lostShareIn(std::string_view answer);

} // namespace gapline
