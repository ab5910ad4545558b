#pragma once

#include "model/trace/trace.h"

namespace gapline {

/// An estimated command may have run on, unseen, while the host was silent. Where the silence after one is much longer
/// than after timed ones like it, that time becomes untimed. `limitsNs` says by when each command is known to have
/// been over.
void extendUnprovedEnds(Trace& trace, std::span<const int64_t> limitsNs);

} // namespace gapline
