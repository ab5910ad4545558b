#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace gapline {

inline constexpr int64_t kNsPerSecond = 1'000'000'000;
inline constexpr double kMedian = 0.5;
inline constexpr double kP99 = 0.99;

/// The value that this share of them do not exceed, or 0 if there are none. Reorders them.
inline int64_t quantile(std::vector<int64_t>& values, double share)
{
    if (values.empty())
        return 0;
    const auto at =
        values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size() - 1) + 0.499);
    std::nth_element(values.begin(), at, values.end());
    return *at;
}

inline int64_t median(std::vector<int64_t> values)
{
    return quantile(values, kMedian);
}

/// Saturates, since a damaged file can hold any number of year-long calls.
inline void addTo(int64_t& sum, int64_t value)
{
    constexpr int64_t kLargest = int64_t{1} << 60;
    sum = std::min(sum + std::min(value, kLargest), kLargest);
}

inline int64_t scaled(int64_t value, double factor)
{
    return static_cast<int64_t>(std::clamp(static_cast<double>(value) * factor, -0x1p60, 0x1p60));
}

inline double ratio(int64_t part, int64_t whole)
{
    return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

} // namespace gapline
