#include "collector/inject/tracer/waits.h"

#include "collector/inject/tracer/pending.h"
#include "collector/inject/tracer/sweeper.h"

#include <algorithm>

namespace gapline::inject::tracer {
namespace {

/// With its tail as a member, it takes the hot path.
struct WaitListOfOne : wire::WaitListRecord {
    ObjectId event;
};

/// A wait that has failed shows nothing about any one command.
void readAfterWait(const Call& call, std::span<const cl_event> events)
{
    bool any = !call.succeeded() && sweepNow();
    Queue* latest = nullptr;
    for (cl_event event : call.succeeded() ? events : std::span<const cl_event>()) {
        const Cover cover = coverOf(findHandle(event));
        any |= readCovered(cover, call.record.endNs);
        if (!latest || (cover.queue && cover.queue->forecast.dueNs.get() > latest->forecast.dueNs.get()))
            latest = cover.queue;
    }
    noteWait(latest, call.record, false);
    if (any)
        call.chargeTracer(wire::TracerWork::ReadStamps);
}

} // namespace

void emitWaitList(cl_uint count, const cl_event* events)
{
    if (count == 1 && events) [[likely]]
        return emit(WaitListOfOne{{1}, lookUpId(events[0])});
    std::array<ObjectId, 64> ids;
    for (size_t done = 0; events && done < count;) {
        const size_t size = std::min(ids.size(), count - done);
        std::transform(events + done, events + done + size, ids.begin(), lookUpId);
        emit(wire::WaitListRecord{size}, 0, bytesOf(ids.data(), size));
        done += size;
    }
}

cl_int finish(Call& call, PointerTo<Function::clFinish> real, cl_command_queue queue)
{
    call.announce();
    const cl_int result = call.invoke(real, queue);
    call.publish();
    Queue* state = knownQueue(call.subject);
    if (call.succeeded() ? readCovered({state, kEveryCommand, call.record.startNs}, call.record.endNs)
                         : state && sweepNow(state))
        call.chargeTracer(wire::TracerWork::ReadStamps);
    noteWait(state, call.record, true);
    return result;
}

cl_int waitForEvents(Call& call, PointerTo<Function::clWaitForEvents> real, cl_uint count, const cl_event* events)
{
    call.announce();
    const cl_int result = call.invoke(real, count, events);
    const bool waited = events && (result == CL_SUCCESS || result == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    if (waited && !call.isSilent())
        emitWaitList(count, events);
    call.publish();
    if (waited)
        readAfterWait(call, {events, count});
    return result;
}

cl_int getEventInfo(Call& call, PointerTo<Function::clGetEventInfo> real, cl_event event, cl_event_info name,
                    size_t capacity, void* value, size_t* sizeOut)
{
    const auto tracerHoldsIt = [&] { return call.subject && call.subject->heldCommand.get() == call.record.object; };
    call.record.detail = static_cast<int32_t>(name);
    const cl_int result = call.invoke(real, event, name, capacity, value, sizeOut);
    call.publish();
    if (result != CL_SUCCESS || !value || !call.subject)
        return result;
    if (name == CL_EVENT_REFERENCE_COUNT && tracerHoldsIt())
        --*static_cast<cl_uint*>(value);
    if (name != CL_EVENT_COMMAND_EXECUTION_STATUS)
        return result;
    // Seeing an event complete is how a polling program waits.
    if (*static_cast<cl_int*>(value) == CL_COMPLETE)
        readAfterWait(call, {&event, 1});
    else if (Queue* queue = coverOf(call.subject).queue)
        g_timingPolicy.noteStillRunning(queue->forecast, call.record.startNs);
    return result;
}

cl_int getEventProfilingInfo(Call& call, PointerTo<Function::clGetEventProfilingInfo> real, cl_event event,
                             cl_profiling_info name, size_t capacity, void* value, size_t* sizeOut)
{
    // The driver names the queue, because an extension that the tracer does not know can have made the event.
    auto* owner = query<Function::clGetEventInfo, cl_command_queue>(call.loader(), event, CL_EVENT_COMMAND_QUEUE);
    const Queue* queue = owner ? knownQueue(findHandle(owner)) : nullptr;
    // Mesa 22.3 answers with placeholders whether or not the queue profiles, so there is nothing to hide.
    const auto isPlaceholder = [&] {
        const auto end =
            query<Function::clGetEventProfilingInfo, cl_ulong>(call.loader(), event, CL_PROFILING_COMMAND_END);
        return end > 0 && end < wire::kLeastRealStamp;
    };
    if (queue && queue->hidesProfiling.get() && !isPlaceholder()) {
        call.start();
        call.stop(CL_PROFILING_INFO_NOT_AVAILABLE);
    } else {
        call.invoke(real, event, name, capacity, value, sizeOut);
    }
    call.publish();
    return call.record.error;
}

} // namespace gapline::inject::tracer
