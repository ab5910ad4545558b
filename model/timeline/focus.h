#pragma once

// Where in a run to look first.

#include "model/profile/profile.h"

namespace gapline {

/// The loop that the first finding lies in, or else the longest. Null if the run has none.
const Part* mainLoopOf(const Profile& profile);

/// The part that matters: where the first finding lies, or else the main loop, or else all the devices' work.
TimeRange focusOf(const Profile& profile);

} // namespace gapline
