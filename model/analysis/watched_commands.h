#pragma once

#include "model/trace/trace.h"

namespace gapline {

/// A program that polls a command's event, or has a callback on it, can wait for it with no call that says so. Where
/// the next enqueue follows such an estimated command much later than it follows the timed ones, the time between
/// becomes untimed. `limitsNs` says by when each command is known to have been over.
void extendWatchedCommands(Trace& trace, std::span<const int64_t> limitsNs);

} // namespace gapline
