#pragma once

// A kernel's limit in words.

#include "model/kernel/limit.h"

namespace gapline {

struct LimitText {
    std::string evidence;
    std::string advice; ///< Empty if there is none.
};

LimitText explainLimit(const KernelLimit& limit, const LimitEvidence& evidence);

/// "memory", "compute", "occupancy", "launch" or "unknown".
const char* nameOf(KernelLimit::Kind kind);

/// "Memory bandwidth", "Arithmetic (float)".
std::string labelOf(const KernelLimit& limit, const DeviceUse& use);
/// "87%", or "12% (a bound)".
std::string describeUse(const DeviceUse& use);

} // namespace gapline
