#pragma once

// A thread of the tracer's own, which reads the commands that no wait covers and lets go of their events. If the driver
// blocks one of its questions, no thread of the program is held up. It runs only while commands are pending.

#include "collector/inject/tracer/queues.h"

namespace gapline::inject::tracer {

/// After a command was added to the queue's list. Keeps the list of a program that never waits short. Returns whether
/// that took time.
bool tendSweeper(Queue& queue);

/// Has the queue's finished commands read soon, without waiting for that. Returns whether it woke a sweeper.
bool askForSweep(Queue& queue);

/// Has the finished commands of one queue, or of all, read now. Gives up within a millisecond if the driver blocks
/// that. Returns whether there were commands to look at.
bool sweepNow(Queue* only = nullptr);

/// The program may be about to wait for a destructor that an event of the tracer's holds back.
void hurrySweeper();

void forgetSweepers();

} // namespace gapline::inject::tracer
