// Events: the ways in which a program can tell how far a queue has come.

#include "collector/inject/lab/remedies/hooks.h"
#include "collector/inject/lab/remedies/queues.h"
#include "collector/inject/lab/remedies/results.h"

#include <algorithm>

namespace gapline::remedies {
namespace {

std::optional<Event> eventOf(cl_event handle)
{
    const Locked state;
    const Event* event = find(state->events, handle);
    return event ? std::optional(*event) : std::nullopt;
}

/// The answer has to be the one that the program would have had after its wait.
std::optional<Event> settleEvent(cl_event handle)
{
    std::optional<Event> event = eventOf(handle);
    if (event && (Locked(), event->place.isOwed()))
        payDebt(event->place.queue, GuardReason::EventRead);
    return event;
}

} // namespace

cl_event createUserEvent(const Call& call, cl_context context, cl_int* error)
{
    // A debt could not be paid behind a command that waits for it.
    ++Locked()->openUserEvents;
    payDebts();
    cl_event event = REAL(clCreateUserEvent)(context, error);
    Locked()->openUserEvents -= !event;
    return event;
}

cl_int setUserEventStatus(const Call& call, cl_event event, cl_int status)
{
    const cl_int result = REAL(clSetUserEventStatus)(event, status);
    Locked()->openUserEvents -= result == CL_SUCCESS;
    // The commands that it cancels make later waits fail, and a flush would not.
    if (result == CL_SUCCESS && status < 0)
        goBlind();
    return result;
}

cl_int waitForEvents(const Call& call, cl_uint count, const cl_event* handles)
{
    std::vector<Event> events;
    for (cl_uint i = 0; handles && i < count; ++i) {
        if (std::optional<Event> event = eventOf(handles[i]))
            events.push_back(std::move(*event));
    }
    if (call.wants(LiveRemedy::DropWait) && count > 0) {
        uint64_t last = 0;
        bool isOneQueue = events.size() == count;
        for (const Event& event : events) {
            last = std::max(last, event.place.number);
            isOneQueue &= event.place.queue == events[0].place.queue && (Locked(), event.place.queue->references > 0);
        }
        if (isOneQueue ? owe(*events[0].place.queue, last) : tally(GuardReason::OtherEvents))
            return REAL(clFlush)(events[0].place.queue->handle);
    }
    const cl_int result = REAL(clWaitForEvents)(count, handles);
    for (const Event& event : result == CL_SUCCESS ? std::span(events) : std::span<Event>())
        noteWait(call, *event.place.queue, event.covers, event.place.number);
    return result;
}

cl_int getEventInfo(const Call& call, cl_event handle, cl_event_info name, size_t capacity, void* value, size_t* size)
{
    const auto event = name == CL_EVENT_COMMAND_EXECUTION_STATUS ? settleEvent(handle) : std::nullopt;
    const cl_int result = REAL(clGetEventInfo)(handle, name, capacity, value, size);
    if (event && result == CL_SUCCESS && value && *static_cast<cl_int*>(value) == CL_COMPLETE)
        noteWait(call, *event->place.queue, event->covers, event->place.number);
    return result;
}

cl_int getEventProfilingInfo(const Call& call, cl_event handle, cl_profiling_info name, size_t capacity, void* value,
                             size_t* size)
{
    settleEvent(handle);
    return REAL(clGetEventProfilingInfo)(handle, name, capacity, value, size);
}

cl_int setEventCallback(const Call& call, cl_event handle, cl_int status,
                        void(CL_CALLBACK* callback)(cl_event, cl_int, void*), void* data)
{
    if (const std::optional<Event> event = settleEvent(handle)) {
        const Locked state;
        event->place.queue->visible = std::max(event->place.queue->visible, event->place.number);
    }
    return REAL(clSetEventCallback)(handle, status, callback, data);
}

cl_int retainEvent(const Call& call, cl_event handle)
{
    if (const Locked state; Event* event = find(state->events, handle))
        ++event->references;
    return REAL(clRetainEvent)(handle);
}

cl_int releaseEvent(const Call& call, cl_event handle)
{
    if (const Locked state; Event* event = find(state->events, handle)) {
        if (--event->references == 0)
            state->events.erase(handle);
    }
    return REAL(clReleaseEvent)(handle);
}

} // namespace gapline::remedies
