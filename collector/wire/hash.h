#pragma once

#include <cstdint>
#include <string_view>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace gapline::wire {

/// For a hash that another binary reads, or that goes to disk. std::hash may differ from one C++ runtime to the next.
inline uint64_t stableHash(std::string_view bytes, uint64_t seed = 0)
{
    return XXH64(bytes.data(), bytes.size(), seed);
}

} // namespace gapline::wire
