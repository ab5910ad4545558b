#include "collector/tracer/waits.h"

#include "collector/tracer/pending.h"

#include <algorithm>

namespace gapline::tracer {
namespace {

/// Reads what a returned wait on these events covered. A command only depends on earlier ones, so later ones are
/// left alone, unless a user event could have tied it to them.
void readCovered(const Call& call, std::span<const cl_event> events)
{
    const int64_t returnedNs = call.record.endNs;
    ObjectId latest = ObjectId::None;
    for (cl_event event : events) {
        Handle* handle = findHandle(event, ObjectKind::Event);
        latest = std::max(latest, handle ? handle->id.get() : kEveryCommand);
        if (handle && call.succeeded())
            handle->waitReturnedNs.set(returnedNs);
    }
    bool any = false;
    for (cl_event event : events) {
        const Handle* handle = findHandle(event, ObjectKind::Event);
        Queue* queue = handle ? handle->queue.load(std::memory_order_acquire) : nullptr;
        if (queue && queue->runsInIdOrder() && call.succeeded())
            any |= readFinished(*queue, handle->id.get(), {handle->id.get(), returnedNs, returnedNs});
    }
    if (readFinishedElsewhere(nullptr, latest) || any)
        call.chargeTracer(wire::TracerWork::ReadStamps);
}

} // namespace

void emitWaitList(cl_uint count, const cl_event* events)
{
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
    const Proof proof = call.succeeded() ? Proof{kEveryCommand, call.record.startNs, call.record.endNs} : Proof{};
    const bool any = state && readFinished(*state, kEveryCommand, proof);
    if (readFinishedElsewhere(state, kEveryCommand) || any)
        call.chargeTracer(wire::TracerWork::ReadStamps);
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
        readCovered(call, {events, count});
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
    // Seeing an event complete is how a polling program waits.
    if (name == CL_EVENT_COMMAND_EXECUTION_STATUS && *static_cast<cl_int*>(value) == CL_COMPLETE &&
        call.subject->kind.get() == ObjectKind::Event && call.subject->waitReturnedNs.get() == 0)
        readCovered(call, {&event, 1});
    return result;
}

cl_int getEventProfilingInfo(Call& call, PointerTo<Function::clGetEventProfilingInfo> real, cl_event event,
                             cl_profiling_info name, size_t capacity, void* value, size_t* sizeOut)
{
    // The driver names the queue, because an extension that the tracer does not know can have made the event.
    auto* owner = query<Function::clGetEventInfo, cl_command_queue>(call.loader(), event, CL_EVENT_COMMAND_QUEUE);
    const Queue* queue = owner ? knownQueue(findHandle(owner)) : nullptr;
    if (queue && queue->hidesProfiling.get()) {
        call.start();
        call.stop(CL_PROFILING_INFO_NOT_AVAILABLE);
    } else {
        call.invoke(real, event, name, capacity, value, sizeOut);
    }
    call.publish();
    return call.record.error;
}

} // namespace gapline::tracer
