#pragma once

#include "collector/inject/lab/capture/snapshot.h"
#include "collector/wire/capture_board.h"

namespace gapline::inject::lab {

/// Adds a launch to what the board says of all launches of its build: which values changed, and which arguments shared
/// memory. A launch for which the board has no room is left out, which shows in the count.
void noteFacts(CaptureBoard& board, uint64_t build, const Loader& loader, const Launch& launch);

/// Notes a build that has a kernel, since a patch for one build changes all that share a file with it.
void noteBuild(const Program& program);

} // namespace gapline::inject::lab
