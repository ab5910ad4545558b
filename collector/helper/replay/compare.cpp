#include "collector/helper/replay/compare.h"

#include "collector/wire/bytes.h"

#include <cmath>
#include <fmt/format.h>

namespace gapline::helper {
namespace {

double numberAt(std::string_view bytes, size_t at, size_t width)
{
    return width == sizeof(float) ? valueIn<float>(bytes, at) : valueIn<double>(bytes, at);
}

bool areClose(double a, double b, double tolerance)
{
    if (!std::isfinite(a) || !std::isfinite(b))
        return std::isnan(a) && std::isnan(b);
    return std::abs(a - b) <= tolerance * std::max(std::abs(a), std::abs(b));
}

} // namespace

Comparison compare(std::string_view actual, std::string_view expected, const std::vector<FloatRange>& floats,
                   double tolerance)
{
    if (actual == expected)
        return {};
    for (size_t at = 0; at < actual.size(); ++at) {
        if (actual[at] == expected[at])
            continue;
        const auto range = std::ranges::find_if(floats, [&](const FloatRange& each) {
            return at >= each.offset && at - each.offset < each.bytes / each.width * each.width;
        });
        if (range == floats.end())
            return {Match::Differs, fmt::format("at byte {}", at)};
        at -= (at - range->offset) % range->width;
        const double got = numberAt(actual, at, range->width);
        const double wanted = numberAt(expected, at, range->width);
        const bool isFloat = range->width == sizeof(float);
        if (!areClose(got, wanted, isFloat ? tolerance : tolerance * kDoubleToleranceScale))
            return {Match::Differs,
                    fmt::format("at byte {0}: {1:.{3}g} in place of {2:.{3}g}", at, got, wanted, isFloat ? 8 : 16)};
        at += range->width - 1;
    }
    return {Match::WithinTolerance};
}

} // namespace gapline::helper
