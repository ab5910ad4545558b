#pragma once

// Whether the values in one region are those that were expected, but for rounding.

#include "collector/lab/kernel/check/regions.h"

namespace gapline {

/// What the region's block holds.
struct ComparedBytes {
    std::string_view before;
    std::string_view expected;
    std::string_view actual;
    /// In the place of each value, how far it moves when the input's floats move slightly. Empty if not measured.
    std::string_view spread;
};

struct RoundingRules {
    double tolerance = 0;          ///< Of a float, as a share of its value.
    double largestInput = 0;       ///< The magnitude of the largest float that the launch is given.
    bool hasWholeInputs = false;   ///< None of those floats has a fraction.
    bool isUpdatedInPlace = false; ///< The kernel reads the values that it writes here.
    /// The input is Gapline's own, so it may lie on a threshold of the kernel's, or outside a function's domain.
    bool isMadeUp = false;
};

struct ValueDifferences {
    int64_t wrongCount = 0;
    uint64_t firstWrongAt = 0; ///< In bytes from the start of the block.
    double firstActual = 0;
    double firstExpected = 0;
    int firstDigits = 0;     ///< That tell those two apart.
    double largestWrong = 0; ///< The difference itself. Infinite if only one side is a finite number.
    int64_t roundedCount = 0;
    double largestShare = 0; ///< Of any difference, as a share of the larger value, and at most 1.
};

ValueDifferences compareValues(const MemoryRegion& region, const ComparedBytes& bytes, const RoundingRules& rules);

/// Whether both have the same elements, in any order.
bool hasSameElements(const MemoryRegion& region, std::string_view block, std::string_view otherBlock);

/// Raises each value of `spread` to the distance between the two outputs. For an integer, it is 1 if there is any.
void widenSpread(const MemoryRegion& region, std::string_view expected, std::string_view moved, char* spread);

} // namespace gapline
