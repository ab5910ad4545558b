#pragma once

// Times the loops that the fixes act on, between the same two points of the program in every run.

#include "collector/inject/lab/objects.h"

namespace gapline::inject::lab {

/// Before an enqueue.
void openLoops();

/// After one that succeeded. This and the next two need the lock.
void countCommand(Queue& queue, uint64_t number);

/// After a wait that was really made, for the commands up to this number.
void extendLoops(Queue& queue, uint64_t number);

/// Whether the queue's next wait ends a loop.
bool endsLoop(const Queue& queue);

} // namespace gapline::inject::lab
