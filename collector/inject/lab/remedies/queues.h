#pragma once

// What is over on each queue. A wait that is left out becomes a debt, which is paid before anything could notice.

#include "collector/inject/lab/remedies/state.h"

namespace gapline::remedies {

/// Why the host might notice if a wait for this queue were left out. Needs the lock.
GuardReason doubtAboutWait(const State& state, const Queue& queue);

/// Takes on a debt in place of a wait for the commands up to this number. False if there is a doubt.
bool owe(Queue& queue, uint64_t number);

/// After a real wait for the command `number`, which shows that all up to `covers` are over.
void noteWait(const Call& call, Queue& queue, uint64_t covers, uint64_t number);

cl_int finishQueue(const Call& call, Queue& queue);

/// Finishes the queue if it is in debt. A cause counts against the remedy.
void payDebt(const std::shared_ptr<Queue>& queue, GuardReason cause = GuardReason::None);

/// Learns what is over without waiting, from a marker that an earlier call has left in the queue.
void probe(const std::shared_ptr<Queue>& queue);

} // namespace gapline::remedies
