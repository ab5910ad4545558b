#pragma once

#include "model/trace/trace.h"

namespace gapline {

/// Drops a device's costs of profiling if the run itself contradicts them, as it does when they were measured on a busy
/// machine.
Trace withCheckedCosts(Trace trace);

} // namespace gapline
