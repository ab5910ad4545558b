#pragma once

#include "collector/lab/engine/run_results.h"

#include <span>

namespace gapline {

/// Compares the files that a run wrote with those of the baseline's runs. All of them know their files.
void compareFiles(std::span<const RunResults> baseline, const RunResults& run, Agreement& agreement);

} // namespace gapline
