#pragma once

// The remedy that leaves out the options that turn optimisation off.

#include "collector/inject/lab/objects.h"

namespace gapline::inject::lab {

/// The options to build or compile with, if they are not the program's own. It notes the program's for later queries.
std::optional<std::string> changeOptions(const Call& call, Program& program, std::span<const cl_device_id> devices,
                                         const char* options);

/// The options that the program gave for this device, if the driver may know others.
std::optional<std::string> givenOptionsOf(cl_program handle, cl_device_id device);

} // namespace gapline::inject::lab
