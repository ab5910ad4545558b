#pragma once

#include "model/analysis/evidence.h"

namespace gapline {

/// What went wrong in one of two runs, and not in the other. Their times then say nothing.
struct RunFailure {
    bool isLater = true;
    std::string text; ///< "the later one failed: 20 enqueues returned an error".
};

/// A failure of the later run comes first.
std::optional<RunFailure> findRunFailure(const Evidence& before, const Evidence& after);

} // namespace gapline
