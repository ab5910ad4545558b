#pragma once

#include <algorithm>
#include <cstddef>

namespace gapline {

/// As std::partition_point, in a time that follows the distance from `hint`, which gets the answer. Any hint is valid.
/// The analysis asks about millions of moments in order of time, so the last answer is close to the next.
template <class Items, class IsBefore>
auto partitionPointNear(const Items& items, size_t& hint, IsBefore isBefore)
{
    constexpr size_t kMostReach = 64;
    size_t low = std::min(hint, items.size());
    size_t high = low;
    for (size_t step = 1; low > 0 && !isBefore(items[low - 1]); step *= 4) {
        high = low - 1;
        low = step > kMostReach ? 0 : low - std::min(low, step);
    }
    for (size_t step = 1; high < items.size() && isBefore(items[high]); step *= 4) {
        low = high + 1;
        high = step > kMostReach ? items.size() : std::min(items.size(), high + step);
    }
    const auto found = std::partition_point(items.begin() + static_cast<ptrdiff_t>(low),
                                            items.begin() + static_cast<ptrdiff_t>(high), isBefore);
    hint = static_cast<size_t>(found - items.begin());
    return found;
}

} // namespace gapline
