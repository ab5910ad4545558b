#pragma once

#include "collector/lab/kernel/lines/variant_runner.h"

namespace gapline {

/// Times a kernel of this name that reads and writes as much, in as much memory, and does nothing else. So caches help
/// it as they could help the real one. Nothing if it does not run.
std::optional<int64_t> timeMemoryFloor(const std::string& name, Footprint moved, int64_t touchedBytes,
                                       VariantRunner& runner);

} // namespace gapline
