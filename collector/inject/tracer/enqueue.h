#pragma once

// What every enqueue shares: an event for the tracer, the Command record, and the reading of stamps afterwards.

#include "collector/inject/tracer/pending.h"

namespace gapline::inject::tracer {

class Command {
public:
    /// `queue` is null if the tracer has not seen it. `eventOut` is the program's pointer.
    Command(Call& call, Queue* queue, cl_command_type type, bool blocking, cl_event* eventOut, Shape shape = {});

    /// What to hand to the driver in place of the program's event pointer.
    cl_event* eventPointer() { return m_eventOut || m_node ? &m_event : nullptr; }

    /// Does without an event of the tracer's own.
    void leaveUntimed();

    /// After the driver has returned. Returns whether a command was enqueued, which is then to be described.
    /// A null `queue` keeps the one given before.
    bool accept(cl_command_queue queue, const void* result = nullptr);

    /// Records the accepted command's wait list, and what its end will therefore show about other commands.
    void waitFor(cl_uint count, const cl_event* events);

    /// Publishes the call, and reads the stamps that are due.
    void publish();

    const Call& call() const { return m_call; }
    const Loader& loader() const { return m_call.loader(); }
    const Queue& queue() const { return *m_queue; }
    /// The pointer that a map returned.
    const void* result() const { return m_result; }

    wire::CommandRecord record{};

private:
    void addCover(const Cover& cover);
    void readDueStamps();

    Call& m_call;
    Queue* m_queue;
    cl_event* m_eventOut;
    cl_event m_event;
    Handle* m_handle = nullptr;
    Pending* m_node = nullptr;
    TimingChoice m_choice;
    bool m_hasEntered = false;
    const void* m_result = nullptr;
    bool m_accepted = false;
};

cl_int enqueueMarker(Call& call, PointerTo<Function::clEnqueueMarker> real, cl_command_queue queue, cl_event* eventOut);
cl_int enqueueBarrier(Call& call, PointerTo<Function::clEnqueueBarrier> real, cl_command_queue queue);
cl_int enqueueWaitForEvents(Call& call, PointerTo<Function::clEnqueueWaitForEvents> real, cl_command_queue queue,
                            cl_uint count, const cl_event* events);

} // namespace gapline::inject::tracer
