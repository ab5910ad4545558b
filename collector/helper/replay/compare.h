#pragma once

#include "collector/wire/helper_messages.h"

namespace gapline::helper {

/// A part of a block that is known to hold floating-point numbers. Only there can a difference be rounding.
struct FloatRange {
    uint64_t offset = 0;
    uint64_t bytes = 0;
    size_t width = 0; ///< 4 or 8.
};

struct Comparison {
    Match match = Match::Identical;
    std::string difference; ///< "at byte 16: 3.5 in place of 3".
};

Comparison compare(std::string_view actual, std::string_view expected, const std::vector<FloatRange>& floats,
                   double tolerance);

} // namespace gapline::helper
