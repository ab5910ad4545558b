#pragma once

// Measurements of a driver and its device, which are not yet opened. They throw Error.

#include "collector/helper/opencl.h"
#include "collector/wire/helper_messages.h"

namespace gapline::helper {

/// What the driver spends on a profiled command.
Measured<DriverCosts> measureCosts(const Device& device);

/// Bandwidth, arithmetic rate, launch latency and transfer rates.
Measured<DeviceLimits> measureLimits(const Device& device);

/// A little work, for `gapline doctor` to record.
void exercise(const Device& device);

} // namespace gapline::helper
