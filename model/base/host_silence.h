#pragma once

#include <cstdint>

namespace gapline {

/// The analysis trusts its estimates over a shorter silence of the host. So the tracer times the last command before a
/// longer one.
inline constexpr int64_t kLeastSilenceNs = 1'000'000;

} // namespace gapline
