#pragma once

#include <cstdint>

namespace gapline {

/// How a launch is cut into work-groups, and what the device has to run them on.
struct LaunchShape {
    int64_t items = 0;
    int64_t groupItems = 0;        ///< Zero where the driver chooses.
    int64_t preferredMultiple = 0; ///< Zero if it is not known.
    int64_t computeUnits = 0;
    bool countsExecutionUnits = false; ///< As its compute units, so that one work-group runs on several of them.

    /// Where the driver chooses, it is the most that there can be.
    int64_t groupCount() const { return groupItems > 0 ? items / groupItems : items; }
};

/// Whether the work-groups leave at least half of the device's compute units without work.
bool hasTooFewGroups(const LaunchShape& shape);

} // namespace gapline
