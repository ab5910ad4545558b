#pragma once

#include "collector/lab/kernel/code/kernel_code.h"

namespace gapline {

/// `for (i = START; i < BOUND; i += STEP)`, where START is the work-item's place in dimension 0 and STEP the size of
/// that dimension. All work-items together then go once through each index below BOUND.
struct StridedLoop {
    NodeId counter = kNoNode;
    NodeId start = kNoNode;
    NodeId bound = kNoNode;
    NodeId advance = kNoNode; ///< The assignment.
    NodeId step = kNoNode;
    bool startsAtOffset = false; ///< START has the launch's offset in it.
};

std::optional<StridedLoop> stridedLoopAt(const KernelCode& code, NodeId loop);

} // namespace gapline
