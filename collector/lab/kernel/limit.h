#pragma once

#include "collector/lab/kernel/capture_file.h"
#include "collector/lab/kernel/tuning.h"

namespace gapline {

/// Says what holds the tuning's baseline back, from its counters, its facts and the device's limits.
KernelLimit judgeLimit(const Tuning& tuning);

/// How many of a block's bytes the launch wrote, as far as that shows, in whole cache lines.
uint64_t changedBytesOf(const CaptureFile& file, const MemoryBlock& block);

} // namespace gapline
