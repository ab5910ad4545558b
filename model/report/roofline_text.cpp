#include "model/report/roofline_text.h"

#include "model/base/statistics.h"
#include "model/base/text.h"

#include <fmt/ranges.h>

namespace gapline {
namespace {

/// A clause. Empty if it has a point.
std::string whyNoPoint(const Tuning& tuning)
{
    const LineProfile& profile = tuning.lines;
    if (!profile.roofline)
        return "its lines were not counted";
    if (profile.roofline->work.flops() == 0)
        return "it makes no floating-point operations";
    if (profile.isEstimated)
        return "only some of its work-groups were counted, so the bytes that it moves are not known";
    if (profile.roofline->memoryBytes == 0)
        return "no traffic to a buffer was counted";
    return tuning.baseline.ns > 0 ? "" : "it has no time";
}

} // namespace

std::optional<RooflinePoint> pointOnRoofline(const Tuning& tuning)
{
    if (!whyNoPoint(tuning).empty())
        return std::nullopt;
    const Roofline& roofline = *tuning.lines.roofline;
    const int64_t flops = roofline.work.flops();
    return RooflinePoint{ratio(flops, roofline.memoryBytes), 1e9 * ratio(flops, tuning.baseline.ns)};
}

std::string describeRoofline(const Tuning& tuning, const std::optional<DeviceLimits>& limits)
{
    std::vector<std::string> sentences;
    if (!limits)
        sentences.emplace_back(
            "The device's roofs are not known: they are measured only on a machine that is not busy.");
    const std::optional<RooflinePoint> point = pointOnRoofline(tuning);
    if (!point) {
        sentences.push_back(fmt::format("The kernel has no point here: {}.", whyNoPoint(tuning)));
        const int64_t bytes = tuning.lines.roofline.value_or(Roofline()).memoryBytes;
        if (bytes > 0)
            sentences.push_back(
                fmt::format("It moves {}, at {}.", formatBytes(bytes), formatRate(bytes, tuning.baseline.ns)));
        return fmt::format("{}", fmt::join(sentences, " "));
    }
    const LineWork& work = tuning.lines.roofline->work;
    if (work.mathCalls > 0)
        sentences.push_back(fmt::format("The point leaves out {} such as exp.", formatCount(work.mathCalls, "call")));
    if (work.doubleOperations > 0)
        sentences.emplace_back("It computes in double, and the roof is that of floats.");
    if (limits && point->flopsPerSecond > static_cast<double>(limits->floatRate))
        sentences.emplace_back("It is above the roof, since the compiler leaves out operations that the source has.");
    else if (limits && point->flopsPerSecond > point->flopsPerByte * static_cast<double>(limits->memoryRate))
        sentences.emplace_back("It is above the memory's roof, as when the data stays in a cache.");
    return fmt::format("{}", fmt::join(sentences, " "));
}

} // namespace gapline
