#pragma once

#include "model/base/fields.h"

#include <algorithm>
#include <cstdint>
#include <vector>

namespace gapline {

/// One for each dimension. A work-group size is empty where the driver chooses.
using WorkSize = std::vector<uint64_t>;

/// How often a whole run launched a kernel with one global size.
struct SizeCount {
    WorkSize global;
    uint64_t launches = 0;
    FIELDS(global, launches)
};

inline uint64_t itemsOf(const WorkSize& size)
{
    uint64_t items = 1;
    for (const uint64_t side : size)
        items *= side;
    return items;
}

/// Whether a launch of this global size can have this work-group size.
inline bool fits(const WorkSize& group, const WorkSize& global)
{
    return group.empty() ||
           std::ranges::equal(global, group, [](uint64_t all, uint64_t side) { return all % side == 0; });
}

} // namespace gapline
