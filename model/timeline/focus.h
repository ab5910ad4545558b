#pragma once

// Where in a run to look first.

#include "model/profile/profile.h"

namespace gapline {

/// The loop that the first finding lies in, or else the longest. Null if the run has none.
const Part* mainLoopOf(const Profile& profile);

/// The part that matters: where the first finding lies, or else the main loop, or else all the devices' work.
TimeRange focusOf(const Profile& profile);

/// Where the timeline opens: a few rounds of the main loop that can be read, or else the focus. It prefers rounds that
/// were timed and are of the usual length.
TimeRange firstViewOf(const Profile& profile);

} // namespace gapline
