#pragma once

// The one answer to "is it faster?", for trials, tuning and comparisons. It reads no clock and runs nothing.

#include "model/base/fields.h"

#include <array>
#include <cstdint>
#include <optional>
#include <span>

namespace gapline {

/// What a change saves of some time, with the interval in which the true saving lies. Negative if it is slower.
struct Gain {
    int64_t beforeNs = 0;
    int64_t savedNs = 0;
    std::optional<int64_t> lowNs; ///< One pair of runs gives no interval.
    std::optional<int64_t> highNs;
    FIELDS(beforeNs, savedNs, lowNs, highNs)

    /// Whether all of the interval is on that side of zero. If neither holds, the difference may be noise.
    bool isFaster() const { return lowNs.value_or(0) > 0; }
    bool isSlower() const { return highNs.value_or(0) < 0; }
    /// Whether all of the interval is slower by more than this share of the time.
    bool isSlowerBy(double share) const;
};

enum class Speed : uint8_t {
    Faster,
    NoGain, ///< The interval rules out a gain that is worth having.
    Slower,
    Inconclusive,
};

/// The words of every report.
constexpr const char* keyOf(Speed speed)
{
    return std::array{"faster", "no gain", "slower", "inconclusive"}[static_cast<size_t>(speed)];
}

Speed speedOf(const Gain& gain);

/// Whether other programs that take this share of the cores disturb a measurement.
bool isBusy(std::optional<double> otherShare);

/// The saving from equally many interleaved runs without and with a change, with its 99% interval.
///
/// Load on a machine multiplies times, so the estimate is the difference of the geometric means, and the interval comes
/// from Student's t on the logarithms. Drift during the runs widens it, and does not move it.
Gain estimateGain(std::span<const int64_t> beforeNs, std::span<const int64_t> afterNs);

/// The saving from one run of each, where the caller knows by how much two equal runs can differ.
Gain gainWithNoise(int64_t beforeNs, int64_t afterNs, int64_t noiseNs);

/// Whether more runs would add little. A saving has to lie far outside its interval's margin for that, so stopping here
/// does not favour a false gain.
bool isTight(const Gain& gain, size_t pairs);

} // namespace gapline
