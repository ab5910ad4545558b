#pragma once

#include "model/analysis/host_moments.h"

namespace gapline {

/// Neighbouring samples of a thread that are in the same function.
struct HostSlice {
    TimeRange range; ///< Each sample reaches halfway to the next, or as far as the time that it stands for.
    HostLevel level; ///< Of the first sample.
    uint32_t depth = 0;
};

/// What a thread's samples cover: one range for each, in order, and none overlaps another.
TimeRange rangeOfSample(std::span<const Sample> samples, size_t index);

/// A thread's stacks over time, in the order of their starts. A slice lies inside one of the depth before.
std::vector<HostSlice> sliceStacks(const Evidence& evidence, Index thread);

} // namespace gapline
