#pragma once

// One replay of a captured launch: its time, and how its output compares.

#include "model/base/gain.h"
#include "model/base/work_size.h"

#include <array>
#include <optional>
#include <string>

namespace gapline {

/// Times closer than this count as equal, however steady they are.
inline constexpr double kClearGain = 1.05;

/// How a replay's output compares with the captured kernel's, from the best to the worst.
enum class Match : uint8_t {
    Identical,
    WithinTolerance,
    Reordered, ///< The same values in another order, from a kernel whose order is not fixed.
    Unchecked, ///< No difference was found, but one could have been missed.
    Differs,
};

/// What an output is checked on.
enum class CheckInput : uint8_t { Captured, Scrambled, OtherFloats, OtherFloatsInMemory, WiderFloats, OtherIntegers };

constexpr const char* describeInput(CheckInput input)
{
    return std::array{"as captured",
                      "with the memory that the kernel does not read scrambled",
                      "with other values in its floats",
                      "with other values in the floats of its memory",
                      "with larger, zero and negative floats",
                      "with other integers in its memory"}[static_cast<size_t>(input)];
}

/// A double's tolerance, as a share of a float's.
inline constexpr double kDoubleToleranceScale = 1e-8;

/// How far an output is off, on the first input on which it is worst.
struct OutputError {
    int64_t differingCount = 0; ///< If any values are wrong, only those count.
    double largestShare = 0;    ///< Of the larger of the two values, and at most 1.
    CheckInput input = CheckInput::Captured;
};

/// What runs in turns with a baseline have shown.
struct PairedTiming {
    Speed speed = Speed::Inconclusive;
    Gain gain;
    int64_t pairs = 0;
    std::string remarks; ///< Why it is inconclusive, and whether the machine was busy.
};

/// The launch in work-groups of one size.
struct GroupTrial {
    WorkSize group;
    int64_t ns = 0; ///< The lower quartile of its runs. 0 if it failed.
    Match match = Match::Differs;
    std::string problem; ///< How it failed, where its output differs, or why that is unchecked.
    OutputError error;
    std::optional<PairedTiming> timing; ///< Against the baseline, if it was in the final.

    bool hasFailed() const { return ns == 0; }
    bool hasSameOutput() const { return match < Match::Unchecked; }
    /// It failed, or its output is known to be wrong.
    bool isRefuted() const { return match == Match::Differs; }
};

} // namespace gapline
