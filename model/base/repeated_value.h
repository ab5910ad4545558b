#pragma once

// Whether data is one value over and over, as clEnqueueFillBuffer would write it.

#include <cstring>
#include <string_view>

namespace gapline {

/// A float4. Longer values are rare.
inline constexpr size_t kMostValueBytes = 16;

/// Reads all of the data, or up to the first difference.
inline bool repeatsEvery(size_t valueBytes, std::string_view data)
{
    if (data.size() < valueBytes || data.size() % valueBytes != 0)
        return false;
    return std::memcmp(data.data(), data.data() + valueBytes, data.size() - valueBytes) == 0;
}

/// The size of the value that the data repeats at its start, its end and some places between, or else zero. Most data
/// fails in its first cache line.
inline size_t seeminglyRepeatedBytes(std::string_view data)
{
    constexpr size_t kPlaceBytes = 64;
    constexpr size_t kPlaceCount = 32;
    if (data.size() < kPlaceBytes)
        return 0;
    const std::string_view start(data.data(), kPlaceBytes);
    size_t valueBytes = 1;
    while (valueBytes <= kMostValueBytes && !repeatsEvery(valueBytes, start))
        valueBytes *= 2;
    if (valueBytes > kMostValueBytes || data.size() % valueBytes != 0)
        return 0;
    // An odd count of steps keeps the places from falling on one column of a matrix.
    for (size_t step = kPlaceCount - 1; step > 0; --step) {
        const size_t offset = (data.size() - kPlaceBytes) * step / (kPlaceCount - 1);
        if (std::string_view(data.data() + offset - offset % valueBytes, kPlaceBytes) != start)
            return 0;
    }
    return valueBytes;
}

} // namespace gapline
