#pragma once

// What a program's code can do that a guard has to allow for. In doubt, the answer is yes.

#include "collector/inject/lab/call.h"

#include <string_view>

namespace gapline::inject::lab {

/// Whether a built program has global variables, on any of its devices.
bool hasGlobals(const Call& call, cl_program program);

bool sourceMayPrint(std::string_view source);
bool binaryMayPrint(const Call& call, cl_device_id device, std::string_view binary);

} // namespace gapline::inject::lab
