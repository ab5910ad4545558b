#pragma once

#include "collector/record/sampling/unwinder.h"

namespace gapline {

/// What the samplers of one recording share.
struct SamplingContext {
    int64_t periodNs = 0;
    int keptDescriptorsBelow = 0; ///< A file with a higher descriptor is closed after each read.
    int64_t lateNs = 0;           ///< How long after it was due the current tick began.
    RuleBook rules;
};

} // namespace gapline
