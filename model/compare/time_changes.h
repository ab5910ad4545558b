#pragma once

#include "model/compare/change.h"

#include <vector>

namespace gapline {

struct ComparedRun;
struct Lengths;

/// Where the time of two runs differs. Each list has the largest change first.
struct TimeChanges {
    TimeChanges(const ComparedRun& before, const ComparedRun& after, const Lengths& lengths);

    std::vector<Change> kernels;
    std::vector<Change> transfers;
    std::vector<Change> functions;
    std::vector<Change> causes; ///< Without one-time compiles.
};

} // namespace gapline
