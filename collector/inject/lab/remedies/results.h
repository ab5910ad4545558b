#pragma once

// Hashes what the program reads back, in the runs that check results.

#include "collector/inject/lab/remedies/call.h"

namespace gapline::remedies {

/// Hashes the reads that are over. Call it wherever the program may learn that.
void collectResults(const Call& call);

} // namespace gapline::remedies
