#include "model/base/gain.h"

#include "model/base/statistics.h"

#include <algorithm>
#include <cmath>

namespace gapline {
namespace {

constexpr double kConfidence = 0.99;
constexpr size_t kLeastPairs = 5;
/// The margin at which more runs add little: as a share of the saving, at first and after twice the least pairs.
constexpr double kTightShareOfGain = 0.15;
constexpr double kLaterTightShareOfGain = 0.4;
/// The same as a share of the time, for a saving near zero.
constexpr double kTightShareOfTime = 0.015;
/// Two copies of one program can differ steadily by this much, through the layout of their memory alone.
constexpr double kLeastRealShare = 0.01;
/// An edit of one line pays from this share of the time on.
constexpr double kWorthShare = 0.03;
constexpr double kBusyShare = 0.2;

/// The probability that |T| < t, for an even number of degrees of freedom (Abramowitz and Stegun, 26.7.4).
double studentWithin(double t, size_t degrees)
{
    const double cosineSquared = static_cast<double>(degrees) / (static_cast<double>(degrees) + t * t);
    double sum = 0;
    double term = 1;
    for (size_t k = 2; k <= degrees; k += 2) {
        sum += term;
        term *= cosineSquared * static_cast<double>(k - 1) / static_cast<double>(k);
    }
    return std::sqrt(1 - cosineSquared) * sum;
}

double studentQuantile(size_t degrees)
{
    double t = 0;
    for (int bit = 3; bit > -12; --bit) {
        if (const double larger = t + std::ldexp(1, bit); studentWithin(larger, degrees) < kConfidence)
            t = larger;
    }
    return t;
}

struct LogSample {
    double mean = 0;
    double squares = 0;

    explicit LogSample(std::span<const int64_t> timesNs)
    {
        const auto logOf = [](int64_t ns) { return std::log(static_cast<double>(std::max<int64_t>(ns, 1))); };
        for (const int64_t ns : timesNs)
            mean += logOf(ns) / static_cast<double>(timesNs.size());
        for (const int64_t ns : timesNs)
            squares += std::pow(logOf(ns) - mean, 2);
    }
};

} // namespace

bool Gain::isSlowerBy(double share) const
{
    return isSlower() && ratio(-*highNs, beforeNs) > share;
}

Speed speedOf(const Gain& gain)
{
    if (!gain.highNs)
        return Speed::Inconclusive;
    const bool isReal = ratio(std::abs(gain.savedNs), gain.beforeNs) >= kLeastRealShare;
    if (isReal && gain.isSlower())
        return Speed::Slower;
    if (ratio(*gain.highNs, gain.beforeNs) < kWorthShare)
        return Speed::NoGain;
    return gain.isFaster() ? Speed::Faster : Speed::Inconclusive;
}

bool isBusy(std::optional<double> otherShare)
{
    return otherShare >= kBusyShare;
}

Gain estimateGain(std::span<const int64_t> beforeNs, std::span<const int64_t> afterNs)
{
    const LogSample without(beforeNs);
    const LogSample with(afterNs);
    const double before = std::exp(without.mean);
    const double after = std::exp(with.mean);
    Gain gain{std::llround(before), std::llround(before - after)};
    if (beforeNs.size() < 2)
        return gain;
    const size_t degrees = 2 * beforeNs.size() - 2;
    const double margin = studentQuantile(degrees) *
                          std::sqrt((without.squares + with.squares) / static_cast<double>(degrees * beforeNs.size()));
    // The two means' own intervals, joined as in Zou and Donner's method of variance estimates recovery.
    const double down = -std::expm1(-margin);
    const double up = std::expm1(std::min(margin, 10.0));
    gain.lowNs = gain.savedNs - std::llround(std::hypot(before * down, after * up));
    // Nothing can save more than all of the time that it is shown to be a part of.
    gain.highNs = std::min<int64_t>(gain.savedNs + std::llround(std::hypot(before * up, after * down)), gain.beforeNs);
    return gain;
}

Gain gainWithNoise(int64_t beforeNs, int64_t afterNs, int64_t noiseNs)
{
    const int64_t savedNs = beforeNs - afterNs;
    return {beforeNs, savedNs, savedNs - noiseNs, savedNs + noiseNs};
}

bool isTight(const Gain& gain, size_t pairs)
{
    if (pairs < kLeastPairs)
        return false;
    const double marginNs = static_cast<double>(*gain.highNs - *gain.lowNs) / 2;
    const double tightShare = pairs < 2 * kLeastPairs ? kTightShareOfGain : kLaterTightShareOfGain;
    const bool isSmallBesideGain = marginNs <= tightShare * static_cast<double>(std::abs(gain.savedNs));
    const bool isSmallBesideTime = marginNs <= kTightShareOfTime * static_cast<double>(gain.beforeNs);
    return (isSmallBesideGain || isSmallBesideTime) && speedOf(gain) != Speed::Inconclusive;
}

} // namespace gapline
