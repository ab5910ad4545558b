#pragma once

// The remedy that keeps a queue's retains and releases from the driver. A release is also a flush, and that flush is
// still made for whatever waits for the queue's commands without flushing them.

#include "collector/inject/lab/objects.h"

namespace gapline::inject::lab {

/// Takes a release for one whose retain was left out. False if there is none.
bool dropUnsentReference(Queue& queue, bool mayLeaveOutFlush);

/// Before another queue, a poll or a callback depends on this event. `waiter` is that other queue, if any.
void flushForEvent(cl_event handle, const Queue* waiter = nullptr);

} // namespace gapline::inject::lab
