#pragma once

#include "model/base/gain.h"

namespace gapline {

/// The saving that the fastest fifth of equally many runs shows, with its 99% interval. Nothing with too few runs.
///
/// A disturbance only ever adds time, and can add far more than a change saves: a CPU driver's threads may share one
/// core for a whole run. Such runs hide a gain from the means, and not from the fastest runs. The interval holds each
/// factor between the two sides that a rank test accepts, so it assumes no shape of the noise.
std::optional<Gain> estimateGainOfFastest(std::span<const int64_t> beforeNs, std::span<const int64_t> afterNs);

} // namespace gapline
