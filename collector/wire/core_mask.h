#pragma once

#include <array>
#include <cstdint>

namespace gapline::wire {

/// A set of cores, laid out as a cpu_set_t. It is empty where the set is unknown.
using CoreMask = std::array<uint64_t, 16>;

} // namespace gapline::wire
