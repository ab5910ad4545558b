#pragma once

#include "collector/lab/engine/run_results.h"

namespace gapline {

/// Compares what two runs read back from their devices. Both have checked that, and seen all of it.
void compareReads(const RunResults& expected, const RunResults& run, Agreement& agreement);

} // namespace gapline
