#pragma once

#include "collector/lab/kernel/lines/counting.h"

namespace gapline {

/// What the sampled addresses of one access show.
struct AccessPattern {
    double efficiency = 1;    ///< The bytes used over the bytes moved.
    double bankWays = 1;      ///< The passes over local memory's banks, over the fewest that could serve as many bytes.
    double repeatedShare = 0; ///< Of the accesses, those to an address that their sub-group has used already.
    int64_t strideBytes = 0;  ///< Between neighbours, if that is mostly the same.
    uint64_t spanBytes = 0;
};

/// Which accesses can share a cache line.
enum class Neighbours : uint8_t {
    SameTurn, ///< Those that the lanes make together, as on a GPU.
    AnyLane,  ///< All of a run of work-items, which a CPU goes through one after another.
    SameLane, ///< Those of one work-item, whose long loop has emptied the cache by the time of the next.
};

/// Nothing if there are no samples.
std::optional<AccessPattern> patternOf(const LaneSamples& addresses, uint64_t bytes, uint64_t lineBytes,
                                       Neighbours neighbours);

} // namespace gapline
