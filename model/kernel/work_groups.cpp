#include "model/kernel/work_groups.h"

#include <algorithm>

namespace gapline {
namespace {

/// On Intel's GPUs a work-group spreads over the execution units of one core, with one hardware thread on each.
constexpr int64_t kMostUnitsOfCore = 16;
constexpr int64_t kLeastItemsOfThread = 8;

int64_t unitsOfOneGroup(const LaunchShape& shape)
{
    if (!shape.countsExecutionUnits)
        return 1;
    const int64_t threads = shape.groupItems / std::max(shape.preferredMultiple, kLeastItemsOfThread);
    return std::clamp<int64_t>(threads, 1, kMostUnitsOfCore);
}

} // namespace

bool hasTooFewGroups(const LaunchShape& shape)
{
    const int64_t groupsForHalf = shape.computeUnits / 2 / unitsOfOneGroup(shape);
    return shape.groupCount() <= groupsForHalf;
}

} // namespace gapline
