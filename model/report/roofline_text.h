#pragma once

// A kernel's place on the roofline, or why it has none.

#include "model/kernel/tuning.h"

namespace gapline {

struct RooflinePoint {
    double flopsPerByte = 0; ///< Of the bytes that it must move, once each in whole cache lines.
    double flopsPerSecond = 0;
};

/// Nothing unless its operations, its bytes and its time were all measured.
std::optional<RooflinePoint> pointOnRoofline(const Tuning& tuning);

/// Sentences on why the point or the roofs are missing, and on what the point leaves out.
std::string describeRoofline(const Tuning& tuning, const std::optional<DeviceLimits>& limits);

} // namespace gapline
