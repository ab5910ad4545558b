#pragma once

#include "collector/inject/core/loader.h"
#include "collector/inject/tracer/handles.h"

namespace gapline::inject::tracer {

/// The id of the physical device that `device` is or is part of. Records the device the first time.
ObjectId rootDeviceId(const Loader& loader, cl_device_id device);

} // namespace gapline::inject::tracer
