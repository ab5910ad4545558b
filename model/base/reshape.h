#pragma once

#include "model/base/work_size.h"

namespace gapline {

/// A launch's global size or offset for a rewritten kernel. Dimensions 0 and 1 change places first, and then
/// dimension 0 is divided.
inline WorkSize reshaped(WorkSize sides, bool swapsDimensions, uint64_t coarsening)
{
    if (swapsDimensions && sides.size() > 1)
        std::swap(sides[0], sides[1]);
    if (!sides.empty())
        sides[0] /= coarsening;
    return sides;
}

} // namespace gapline
