#pragma once

// Ways to make another input from the captured one. They keep indices in range and sorted data sorted where they can,
// and the same arguments always give the same result.

#include "collector/lab/kernel/check/launch_memory.h"
#include "collector/lab/kernel/check/regions.h"

namespace gapline {

/// By a value's offset in its block.
using ValueSet = std::vector<bool>;

/// Changes each value, or each of these, clearly but not far: an integer by 1, and a float by up to a quarter.
void nudge(LaunchMemory& memory, const MemoryRegion& region, const ValueSet* only = nullptr);

/// Gives each float another value within the range of its column, so that equal values and zeros hide nothing.
void varyFloats(LaunchMemory& memory, const MemoryRegion& region);

/// Gives each float either sign and up to four times its size, and makes some zero, so that a dropped test shows.
void widenFloats(LaunchMemory& memory, const MemoryRegion& region);

/// Swaps neighbouring integers, at the same places in every region, so that arrays that belong together still do.
void swapIntegers(LaunchMemory& memory, const MemoryRegion& region);

/// Moves each float by up to this share of itself. The share's negative moves each the other way.
void jitterFloats(LaunchMemory& memory, const MemoryRegion& region, double share, uint64_t seed);

} // namespace gapline
