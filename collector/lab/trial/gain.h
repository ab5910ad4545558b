#pragma once

#include "model/store/trials.h"

#include <span>

namespace gapline {

/// The saving from equally many interleaved runs without and with a fix.
///
/// Load on a machine multiplies times, so the estimate is the difference of the geometric means, and the interval comes
/// from Student's t on the logarithms. Drift during the runs widens it, and does not move it.
Gain estimateGain(std::span<const int64_t> beforeNs, std::span<const int64_t> afterNs);

/// Whether more runs would add little. That does not depend on which side of zero a small saving lies, so stopping
/// here does not favour a false gain.
bool isTight(const Gain& gain, size_t pairs);

/// `part` is the stretch that the fix acts on. A fix that only moves time out of it is not faster.
FixTrial::Outcome judgeGain(const Gain& part, const Gain& whole);

} // namespace gapline
