#pragma once

// Holds each timed command's event until its stamps are read: after waits, and in rare sweeps where the program
// never waits. Nothing here blocks on a command.

#include "collector/tracer/queues.h"

namespace gapline::tracer {

inline constexpr ObjectId kEveryCommand{UINT64_MAX};

struct Pending {
    cl_event event = nullptr;
    const Loader* loader = nullptr;
    Handle* handle = nullptr; ///< The event's entry, if the program has the event too.
    ObjectId id = ObjectId::None;
    int64_t enqueuedNs = 0;
    bool isUnmap = false;
    bool done = false;
    uint32_t readers = 0; ///< Threads that are asking the driver about it. The last one releases the event.
    Pending* previous = nullptr;
    Pending* next = nullptr;
};

/// What a returned wait proves about one queue.
struct Proof {
    ObjectId doneUpTo = ObjectId::None;  ///< Commands up to this id are over,
    int64_t enqueuedBeforeNs = 0;        ///< if they were enqueued by this time,
    int64_t returnedNs = 0;              ///< and were over by this one.
    ObjectId blockedOn = ObjectId::None; ///< So is this command.
    bool isWrite = false;                ///< Some drivers return from a blocking write once they have copied its data.
};

/// Null if memory has run out.
Pending* newPending();
void recyclePending(Pending* node);
void returnSpareNodes();

/// Takes over one reference to the node's event. Its Command record must be published first.
void addPending(Queue& queue, Pending* node);

/// Whether a queue has gone so long without a wait that an enqueue should read it.
bool isSweepDue(const Queue& queue, int64_t nowNs);

/// Reads the finished commands of one queue, up to an id. Returns whether it had any to look at.
bool readFinished(Queue& queue, ObjectId upTo, const Proof& proof = {});

/// The same for all queues but one, since a wait also covers whatever its commands waited for.
bool readFinishedElsewhere(const Queue* except, ObjectId upTo);

void readAllFinished();

} // namespace gapline::tracer
