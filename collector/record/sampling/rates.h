#pragma once

#include <cstdint>

namespace gapline {

/// What `--cpu-sampling auto` stands for.
inline constexpr uint32_t kUsualSamplingHz = 500;
inline constexpr uint32_t kMostSamplingHz = 10'000;

} // namespace gapline
