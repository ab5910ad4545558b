#pragma once

#include "model/analysis/round_spread.h"
#include "model/analysis/service.h"

namespace gapline {

/// A stretch of a run with one purpose.
struct Part {
    enum Kind : uint8_t { StartUp, WarmUp, Steady, Tail };

    Kind kind = StartUp;
    TimeRange range{0, 0};
    int64_t rounds = 0;  ///< Zero outside a loop.
    int64_t roundNs = 0; ///< The median, or the mean where some rounds are far longer than most.
    bool hasKernels = false;
    std::string key;              ///< Names its loop in another run of the same program.
    TimeRange typicalRound{0, 0}; ///< Of a steady part: one of about the median length, from near the middle.
    RoundSpread spread;           ///< Of a steady part.
    bool isUneven = false;        ///< Its `roundNs` is the mean.
    bool hasRequests = false;     ///< Its rounds are those of the service, and leave out the wait for work.
    bool followsLoop = false;
};

inline constexpr std::array kPartNames{"start-up", "warm-up", "steady", "tail"};

/// As in the JSON: "warm-up".
constexpr const char* keyOf(Part::Kind kind)
{
    return kPartNames[kind];
}

/// For people. Scripts know the time between two loops as a start-up, and commands in no loop as a warm-up.
const char* labelOf(const Part& part);

/// "steady: 2,046 rounds of 46.5 µs".
std::string titleOf(const Part& part);

/// They cover the run exactly, in order, and none is empty.
std::vector<Part> findParts(const Trace& trace, const Bystanders& bystanders, const Service& service);

/// The one that holds this time, or else the nearest. Null if there are none.
const Part* partAt(std::span<const Part> parts, int64_t ns);

/// The steady part that this time is in, or is the warm-up of. Else null.
const Part* loopAt(std::span<const Part> parts, int64_t ns);

} // namespace gapline
