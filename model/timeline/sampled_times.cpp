#include "model/timeline/sampled_times.h"

#include "model/base/statistics.h"
#include "model/base/text.h"

#include <cmath>

namespace gapline {
namespace {

/// One sample can stand for all of a sleep, so only those of a thread that runs show the period.
int64_t samplingPeriodOf(const Trace& trace)
{
    constexpr size_t kMostLookedAt = 1000;
    std::vector<int64_t> weightsNs;
    for (const std::vector<Sample>& samples : trace.samples.byThread) {
        for (size_t i = 0; i < samples.size(); i += samples.size() / kMostLookedAt + 1) {
            if (samples[i].runningNs > 0)
                weightsNs.push_back(samples[i].runningNs);
        }
    }
    return weightsNs.empty() ? 1 : median(std::move(weightsNs));
}

int exponentOf(double value)
{
    return static_cast<int>(std::floor(std::log10(std::max(value, 1.0))));
}

} // namespace

SampledTimes::SampledTimes(const Trace& trace) : m_periodNs(samplingPeriodOf(trace)) {}

double SampledTimes::errorOf(int64_t ns) const
{
    return std::sqrt(static_cast<double>(ns) * static_cast<double>(std::min(ns, m_periodNs)));
}

std::string SampledTimes::format(int64_t ns) const
{
    constexpr std::array kUnits{"ns", "µs", "ms", "s"};
    constexpr int kMostDigits = 3;
    if (ns <= 0)
        return formatDuration(0);
    const auto exact = static_cast<double>(ns);
    const int lastDigit = std::max(exponentOf(errorOf(ns)), exponentOf(exact) + 1 - kMostDigits);
    const double step = std::pow(10, lastDigit);
    const double rounded = std::round(exact / step) * step;

    const int unit = std::min(exponentOf(rounded) / 3, static_cast<int>(kUnits.size()) - 1);
    const int decimals = std::max(3 * unit - lastDigit, 0);
    return fmt::format("~{:.{}f} {}", rounded / std::pow(1000, unit), decimals, kUnits[static_cast<size_t>(unit)]);
}

std::string SampledTimes::formatShare(int64_t ns, int64_t wholeNs) const
{
    const bool tellsTenths = 100 * errorOf(wholeNs) < static_cast<double>(wholeNs);
    if (tellsTenths || ns <= 0 || ns >= wholeNs)
        return gapline::formatShare(ns, wholeNs);
    const double percent = 100 * ratio(ns, wholeNs);
    if (percent < 0.5)
        return "<1%";
    return percent >= 99.5 ? ">99%" : fmt::format("{:.0f}%", percent);
}

} // namespace gapline
