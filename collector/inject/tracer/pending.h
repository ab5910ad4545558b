#pragma once

// Holds each timed command's event until its stamps are read.
//
// On some drivers a query about an event blocks while its command or its callback runs. So the program's threads ask
// only about commands that a wait has shown to be over, and all others are left to the sweeper's thread.

#include "collector/inject/tracer/timing.h"

namespace gapline::inject::tracer {

inline constexpr ObjectId kEveryCommand{UINT64_MAX};

/// Commands of one queue that are over once a wait has returned, or once a command that depends on them is.
struct Cover {
    Queue* queue = nullptr;
    ObjectId id = ObjectId::None; ///< This command,
    int64_t enqueuedByNs = 0;     ///< and the earlier ones that were enqueued by this time. Zero for none.
    Handle* event = nullptr;      ///< Of the command, if the program has it.
    Cover* next = nullptr;
};

struct Pending {
    cl_event event = nullptr; ///< Null for an untimed command, which is listed only for its covers.
    const Loader* loader = nullptr;
    Handle* handle = nullptr; ///< The event's entry, if the program has the event too.
    ObjectId id = ObjectId::None;
    int64_t enqueuedNs = 0;
    bool isUnmap = false;
    Queue* queue = nullptr;
    TimingChoice choice;
    Cover* covers = nullptr; ///< What it waits for, beyond the order of an in-order queue.

    bool done = false;
    uint32_t readers = 0; ///< Threads that are asking the driver about it. The last one releases the event.
    Pending* previous = nullptr;
    Pending* next = nullptr;
};

/// What the completion of a command's event shows. Its queue is null for any other event.
Cover coverOf(Handle* event);

/// Takes over one reference to the node's event. Its Command record must be published first.
void addPending(Queue& queue, Pending* node);

/// Reads what a wait that returned at this time has covered, in any queue. Its cost does not depend on other commands.
/// Some drivers return from a blocking write once they have copied its data, hence `isWrite`. Returns whether there
/// was anything to read.
bool readCovered(const Cover& cover, int64_t returnedNs, bool isWrite = false);

/// Asks the driver which of a queue's commands are over, which can block, and reads those. Calls `mayAsk` before each
/// question, and returns how many commands it has read.
uint32_t readFinished(Queue& queue, bool (*mayAsk)());

/// Finds with a few questions, which can block, how far an in-order queue of one thread has come. `readProbed` then
/// reads that far on the program's thread: reading beside it would fight it for the driver's lock, at several times the
/// cost.
void probeProgress(Queue& queue, bool (*mayAsk)());
bool readProbed(Queue& queue);

/// How many queues have commands that are still to be read.
uint32_t busyQueueCount();
void forgetPending();

} // namespace gapline::inject::tracer
