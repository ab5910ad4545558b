#pragma once

#include "model/trace/trace.h"

namespace gapline {

/// How much of its device's compute units a command can keep busy, from 0 to 1. One where that is not known.
double deviceShareOf(const Trace& trace, const Command& command);

} // namespace gapline
