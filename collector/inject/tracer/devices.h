#pragma once

#include "collector/inject/tracer/handles.h"
#include "collector/inject/tracer/loader.h"

namespace gapline::tracer {

/// The id of the physical device that `device` is or is part of. Records the device the first time.
ObjectId rootDeviceId(const Loader& loader, cl_device_id device);

} // namespace gapline::tracer
