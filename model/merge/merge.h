#pragma once

#include "model/store/trace_source.h"

#include <vector>

namespace gapline {

/// Writes traces into one empty file, on the clock of the first host, in time that is linear in their size. Each may
/// be in any format that Gapline reads. Throws Error, which names the file, for one that cannot be read.
void mergeTraces(const std::vector<std::string>& paths, const std::string& outputPath, const Job& job = {});

} // namespace gapline
