#pragma once

#include "model/compare/change.h"

#include <optional>
#include <vector>

namespace gapline {

struct ComparedRun;

/// How long two runs took, as a whole and piece by piece.
struct Lengths {
    Lengths(const ComparedRun& before, const ComparedRun& after);

    /// Whether the run is from the program's launch to its exit. That takes two traces which have both times and no
    /// pause. Otherwise it is from the first call to the last.
    bool coversProcess = false;
    /// The recorder, and not the program, ended both runs. So only `round` can tell which is faster.
    bool areSlices = false;
    Change run;
    Change work;     ///< From the first command to the last.
    Change compiles; ///< The one-time ones. All that follow are without them.
    Change warmRun;
    Change warmWork;
    std::vector<Change> margins; ///< The rest of the run: the stretches before the work, and the one after it.
    std::vector<Change> rounds;  ///< The typical round of each steady part that both have, the longest part first.
    std::optional<Change> round; ///< The first of those, if it is much of the work and is the same step in both runs.

private:
    void compareLoops(const ComparedRun& before, const ComparedRun& after, double noiseShare);
    /// Returns by how much the work of two equal runs can differ.
    int64_t compareWork(const ComparedRun& before, const ComparedRun& after, double noiseShare);
    void compareRuns(const ComparedRun& before, const ComparedRun& after, double noiseShare, int64_t workNoiseNs);
};

} // namespace gapline
