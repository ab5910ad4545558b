#pragma once

// A trace in memory: what drawing and analysis need, in plain arrays. The file keeps the rest (store/details.h).
// Members that refer to other items are indices into the arrays of the same Trace.

#include "model/base/ids.h"
#include "model/base/opencl_names.h"

#include <optional>
#include <string>
#include <vector>

namespace gapline {

using Index = uint32_t;
inline constexpr Index kNoIndex = UINT32_MAX;

struct Process {
    std::string name;
    std::optional<int64_t> pid;
};

struct Thread {
    Index process = kNoIndex;
    std::string name;
    std::optional<int64_t> tid;
};

struct Device {
    DeviceId id{};
    std::string name;
    std::string platform;
    std::optional<int64_t> clockErrorNs;
};

struct Queue {
    Index process = kNoIndex;
    Index device = kNoIndex;
    int64_t number = 0;
    bool outOfOrder = false;
};

struct Call {
    CallId id{};
    int64_t startNs = 0;
    int64_t endNs = 0; ///< For an open call, the end of the trace.
    Index thread = kNoIndex;
    Index name = 0;
    Index command = kNoIndex;
    int16_t error = 0;
    CallKind kind = CallKind::Other; ///< A blocking enqueue is a Wait.
    bool isOpen = false;
};

struct Command {
    CommandId id{};
    Stamps ns{kNoTime, kNoTime, kNoTime, kNoTime}; ///< On the host clock, and in order.
    int64_t bytes = -1;
    Index call = kNoIndex;
    Index queue = kNoIndex;
    Index type = 0;
    Index name = 0; ///< The kernel's name, or else the type's.
    CommandKind kind = CommandKind::Kernel;
    CommandState state = CommandState::Finished;

    bool has(Stamp stamp) const { return ns[stamp] != kNoTime; }
    /// Whether it can make a device busy.
    bool isWork() const { return kind != CommandKind::Marker && state != CommandState::Empty; }
    bool hasRun() const { return has(Start) && has(End); }
    int64_t runNs() const { return ns[End] - ns[Start]; }
};

/// A named stretch of a thread's time: a phase of the program, or the tracer's own work.
struct Span {
    int64_t startNs = 0;
    int64_t endNs = 0;
    Index thread = kNoIndex;
    Index name = 0;
};

struct Trace {
    std::string path;
    std::string commandLine;
    bool isComplete = false;
    int64_t startNs = 0;
    int64_t endNs = 0;
    std::vector<std::string> warnings;
    std::vector<std::string> names; ///< Fit to print. The first is empty.
    std::vector<Process> processes;
    std::vector<Thread> threads;
    std::vector<Device> devices;
    std::vector<Queue> queues;
    std::vector<Call> calls;       ///< By id.
    std::vector<Command> commands; ///< By id, which on each queue is the order of enqueueing.
    std::vector<Span> phases;
    std::vector<Span> tracerSpans;

    /// When the command was enqueued, as far as the trace tells; kNoTime if it does not.
    int64_t enqueuedNs(const Command& command) const
    {
        if (command.has(Queued))
            return command.ns[Queued];
        if (command.call != kNoIndex)
            return calls[command.call].startNs;
        return command.ns[command.has(Submit) ? Submit : Start];
    }
};

} // namespace gapline
