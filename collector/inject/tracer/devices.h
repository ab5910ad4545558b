#pragma once

#include "collector/inject/core/loader.h"
#include "collector/inject/tracer/handles.h"

#include <span>

namespace gapline::inject::tracer {

/// Records the device, or the sub-device, the first time.
ObjectId deviceId(const Loader& loader, cl_device_id device);

/// The parts of one partition, in the driver's order. That order names them in every process.
void noteSubDevices(std::span<const cl_device_id> parts);

} // namespace gapline::inject::tracer
