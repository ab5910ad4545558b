#pragma once

#include "model/store/code_names.h"

#include <vector>

namespace gapline {

struct SiteFrame {
    CodePlace place;
    int64_t line = 0;
    uint64_t offset = 0;
    bool isUsers = false;
    bool isNamed = false; ///< It is the user's because --own-code has named it.
};

/// The stack of some OpenCL calls.
struct SitedStack {
    std::vector<SiteFrame> frames; ///< The innermost first.
    size_t site = 0;               ///< Past the frames if it has none.
};

/// Moves each site that is in a thin wrapper to the wrapper's caller. A function is one if all the OpenCL calls below
/// it come from one of its lines, and several places call it. It takes all the stacks of a run to tell.
void moveSitesPastThinWrappers(std::span<SitedStack> stacks);

} // namespace gapline
