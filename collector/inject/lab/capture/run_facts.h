#pragma once

#include "collector/inject/lab/capture/snapshot.h"
#include "collector/wire/capture_board.h"

namespace gapline::inject::lab {

/// Adds a launch to what the board says of all launches of its build: which values changed, and which arguments shared
/// memory. A launch for which the board has no room is left out, which shows in the count.
void noteFacts(CaptureBoard& board, uint64_t build, const Loader& loader, const Launch& launch);

} // namespace gapline::inject::lab
