#pragma once

// Finds out, in a survey, whether the host changes the source of a write that no longer blocks.

#include "collector/inject/lab/objects.h"

namespace gapline::inject::lab {

/// Before a wait for the queue. Compares the source of each of its staged writes with the copy.
void checkStagedSources(Queue& queue);

/// Before a command uses this memory of the host. It compares only the sources that overlap it, for the last time.
void checkStagedSources(Queue& queue, std::string_view memory);

} // namespace gapline::inject::lab
