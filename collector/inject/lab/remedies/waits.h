#pragma once

// What is complete on each queue. A wait that a remedy leaves out is only deferred: it is made before the program could
// notice.

#include "collector/inject/lab/objects.h"

namespace gapline::inject::lab {

/// Why the host might notice if a wait for this queue were left out.
GuardReason whyWaitIsNeeded(const Objects& objects, const Queue& queue);

/// Defers a wait for the commands up to this number. False if the guard declines.
bool deferWait(Queue& queue, uint64_t number);

/// Finishes the queue if a wait for it is deferred. A reason counts against the remedy.
void makeDeferredWait(Queue& queue, GuardReason reason = GuardReason::None);
void makeDeferredWaits();

/// From now on no remedy is applied in this process.
void stopRemedies();

cl_int finishQueue(Queue& queue);

/// After a real wait for the command `number`, which shows that all up to `covers` are complete.
void noteWait(Queue& queue, uint64_t covers, uint64_t number);

/// Learns what is complete without waiting, from a marker that an earlier call has left in the queue.
void pollQueue(Queue& queue);

/// In a new child, which has none of the parent's other threads, and must not wait for the parent's commands.
void forgetDeferredWaits();

} // namespace gapline::inject::lab
