#pragma once

#include "collector/wire/helper_messages.h"

namespace gapline {

/// Hands out the work-group sizes that a launch allows, each once: a spread of shapes first, and then always the
/// nearest to the fastest so far.
class GroupSearch {
public:
    /// `baseline` is not among them. The driver may choose differently for each launch, which not every kernel can
    /// bear.
    GroupSearch(const WorkSize& global, const ReplayedKernel& kernel, const WorkSize& baseline, bool mayLeaveToDriver);

    size_t left() const { return m_left.size(); }
    /// Some must be left. An empty size is the driver's choice.
    WorkSize next(const WorkSize& fastest);

private:
    std::vector<WorkSize> m_left;
    std::vector<WorkSize> m_seeds; ///< Shapes to come near to, the last first.
    WorkSize m_middle;
    uint64_t m_multiple;
};

} // namespace gapline
