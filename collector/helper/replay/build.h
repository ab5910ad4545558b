#pragma once

#include "collector/helper/opencl.h"
#include "collector/wire/helper_messages.h"

namespace gapline::helper {

/// The device of the capture, or else the most like it. All of these throw Error.
Device openDeviceFor(const CapturedLaunch& launch);

cl_kernel buildKernel(const Device& device, const CapturedProgram& code, const std::string& name);

/// Its arguments must be set, since local ones count.
ReplayedKernel describeKernel(const Device& device, cl_kernel kernel, size_t dimensions);

} // namespace gapline::helper
