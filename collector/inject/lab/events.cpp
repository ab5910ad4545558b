// The hooks for events: the ways in which a program can tell how far a queue has come.

#include "collector/inject/lab/capture/host_code.h"
#include "collector/inject/lab/hooks.h"
#include "collector/inject/lab/remedies/queue_references.h"
#include "collector/inject/lab/remedies/staged_sources.h"
#include "collector/inject/lab/remedies/waits.h"

namespace gapline::inject::lab {
namespace {

/// Defers a wait for these events if they are all of one queue, and returns that queue.
cl_command_queue deferWaitFor(const std::vector<Event>& events, size_t count)
{
    const auto isOfFirstQueue = [&](const Event& event) { return event.command.queue == events[0].command.queue; };
    const bool isOneQueue = events.size() == count && std::ranges::all_of(events, isOfFirstQueue);
    if (!isOneQueue || readLocked(events[0].command.queue->references) == 0) {
        decline(GuardReason::OtherEvents);
        return nullptr;
    }
    Queue& queue = *events[0].command.queue;
    uint64_t last = 0;
    for (const Event& event : events)
        last = std::max(last, event.command.number);
    return deferWait(queue, last) ? queue.handle : nullptr;
}

/// An answer about an event has to be the one that the program would have had after its wait.
void makeWaitFor(cl_event handle)
{
    std::shared_ptr<Queue> queue;
    if (const Locked objects; const Event* event = objects->find(handle)) {
        if (event->command.hasDeferredWait())
            queue = event->command.queue;
    }
    if (queue)
        makeDeferredWait(*queue, GuardReason::EventRead);
}

} // namespace

cl_event createUserEvent(const Call& call, cl_context context, cl_int* error)
{
    // A deferred wait could not be made behind a command that waits for this event.
    ++Locked()->openUserEvents;
    makeDeferredWaits();
    cl_event event = REAL(clCreateUserEvent, context, error);
    if (!event)
        --Locked()->openUserEvents;
    return event;
}

void noteUserEventStatus(const Call& /*call*/, cl_event /*event*/, cl_int status)
{
    // The commands that it cancels make later waits fail, and a flush would not.
    if (status < 0)
        stopRemedies();
    --Locked()->openUserEvents;
}

cl_int waitForEvents(const Call& call, cl_uint count, const cl_event* handles)
{
    std::vector<Event> events;
    for (cl_uint i = 0; handles && i < count; ++i) {
        if (std::optional<Event> event = copyOf(handles[i]))
            events.push_back(std::move(*event));
    }
    if (count > 0 && call.wants(LiveRemedy::DropWait)) {
        if (cl_command_queue queue = deferWaitFor(events, count))
            return REAL(clFlush, queue);
    }
    for (const Event& event : events)
        checkStagedSources(*event.command.queue);
    const cl_int result = REAL(clWaitForEvents, count, handles);
    if (result != CL_SUCCESS)
        return result;
    for (const Event& event : events)
        noteWait(*event.command.queue, event.covers, event.command.number);
    return result;
}

cl_int getEventInfo(const Call& call, cl_event handle, cl_event_info name, size_t capacity, void* value, size_t* size)
{
    if (name != CL_EVENT_COMMAND_EXECUTION_STATUS)
        return REAL(clGetEventInfo, handle, name, capacity, value, size);
    makeWaitFor(handle);
    flushForEvent(handle);
    const cl_int result = REAL(clGetEventInfo, handle, name, capacity, value, size);
    const bool isComplete = result == CL_SUCCESS && value && *static_cast<cl_int*>(value) == CL_COMPLETE;
    if (const std::optional<Event> event = copyOf(handle); event && isComplete)
        noteWait(*event->command.queue, event->covers, event->command.number);
    return result;
}

cl_int getEventTime(const Call& call, cl_event handle, cl_profiling_info name, size_t capacity, void* value,
                    size_t* size)
{
    constexpr cl_ulong kStretch = 3;
    makeWaitFor(handle);
    const cl_int result = REAL(clGetEventProfilingInfo, handle, name, capacity, value, size);
    if (result == CL_SUCCESS && value && trialBoard().stretchesDeviceTimes) {
        cl_ulong& ns = *static_cast<cl_ulong*>(value);
        static const cl_ulong originNs = ns;
        ns = originNs + kStretch * (ns - originNs);
    }
    return result;
}

cl_int setEventCallback(const Call& call, cl_event handle, cl_int status,
                        void(CL_CALLBACK* callback)(cl_event, cl_int, void*), void* data)
{
    makeWaitFor(handle);
    flushForEvent(handle);
    if (const Locked objects; const Event* event = objects->find(handle))
        event->command.makeVisible();
    if (session().capture)
        return setCallbackBesideCapture(call.loader, handle, status, callback, data);
    return REAL(clSetEventCallback, handle, status, callback, data);
}

void noteEventRelease(const Call& /*call*/, cl_event handle)
{
    const Locked objects;
    if (Event* event = objects->find(handle); event && --event->references == 0)
        objects->events.erase(handle);
}

} // namespace gapline::inject::lab
