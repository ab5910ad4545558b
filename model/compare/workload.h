#pragma once

#include <string>
#include <vector>

namespace gapline {

struct ComparedRun;
struct Lengths;

/// How the work that two runs give their kernels differs, by launches and work-items. A trace does not show what one
/// work-item does, so it cannot tell less work from the same work in fewer items.
struct WorkloadChange {
    WorkloadChange(const ComparedRun& before, const ComparedRun& after, const Lengths& lengths);

    bool isLess = false; ///< So much is gone that it could explain a shorter run.
    bool isSameRound =
        true; ///< A round launches the same kernels on as many work-items, however many rounds there are.
    std::vector<std::string> sentences;
};

} // namespace gapline
