#include "collector/tracer/enqueue.h"

#include "collector/tracer/waits.h"

#include <utility>

namespace gapline::tracer {
namespace {

using Flag = wire::CommandRecord::Flag;

/// Tells whether the driver wrote the event, so that a failed call leaves the program's variable as the driver would.
cl_event unwritten()
{
    static constinit char place = 0;
    return reinterpret_cast<cl_event>(&place);
}

bool shouldTime(const Queue* queue, cl_command_type type)
{
    if (!queue || !queue->profiles.get() || !isRecording() || g_settings.timeOneIn == 0)
        return false;
    if (type == CL_COMMAND_UNMAP_MEM_OBJECT && !g_settings.timeUnmaps)
        return false;
    if (g_settings.timeOneIn == 1)
        return true;
    // Drawn at random, since a counter would lock onto the period of a loop.
    t_thread.random += 0x9E3779B97F4A7C15;
    return (mix(mix(0, t_thread.random), 0) >> 16) % g_settings.timeOneIn == 0;
}

} // namespace

Command::Command(Call& call, Queue* queue, cl_command_type type, bool blocking, cl_event* eventOut)
    : m_call(call), m_queue(queue), m_eventOut(eventOut), m_event(unwritten())
{
    record.type = type;
    if (blocking) {
        record.flags |= Flag::Blocking;
        call.announce();
    }
    if (queue && queue->firstStream.get() == 0)
        queue->firstStream.set(t_thread.stream);
    else if (queue && queue->firstStream.get() != t_thread.stream)
        queue->shared.set(true);
    if (!call.isSilent() && shouldTime(queue, type))
        m_node = newPending();
}

void Command::leaveUntimed()
{
    if (m_node)
        recyclePending(std::exchange(m_node, nullptr));
}

bool Command::accept(cl_command_queue queue, const void* result)
{
    m_result = result;
    if (m_call.succeeded() && queue)
        m_queue = queueFor(loader(), queue);
    m_accepted = m_call.succeeded() && m_queue;
    const bool hasEvent = m_event && m_event != unwritten();
    if (!m_accepted || !hasEvent)
        leaveUntimed();

    if (m_accepted) {
        record.id = newObjectId();
        record.queue = m_queue->id.get();
        Handle* handle = hasEvent && m_eventOut ? addHandle(m_event, ObjectKind::Event, record.id) : nullptr;
        if (handle) {
            record.flags |= Flag::EventReturned;
            handle->queue.store(m_queue, std::memory_order_release);
        }
        if (m_node) {
            record.flags |= Flag::Timed;
            *m_node = {m_event,   &loader(),           handle,
                       record.id, m_call.record.endNs, record.type == CL_COMMAND_UNMAP_MEM_OBJECT};
            if (m_eventOut)
                callUnrecorded<Function::clRetainEvent>(loader(), m_event);
            if (handle)
                handle->heldCommand.set(record.id);
        }
    }
    return m_accepted && !m_call.isSilent();
}

void Command::publish()
{
    if (m_accepted && !m_call.isSilent())
        emit(record);
    m_call.publish();
    // Not earlier, because the program may keep the new event in the variable that held its wait list.
    if (m_eventOut && m_event != unwritten())
        *m_eventOut = m_event;
    if (m_node)
        addPending(*m_queue, m_node);
    if (m_accepted)
        readDueStamps();
}

void Command::readDueStamps()
{
    const wire::CallRecord& call = m_call.record;
    bool any = false;
    if (record.flags & Flag::Blocking) {
        // On an in-order queue it proves those before it, and on any queue itself.
        const bool provesEarlier = !m_queue->outOfOrder.get();
        any = readFinished(*m_queue, record.id,
                           {provesEarlier ? record.id : ObjectId::None, call.startNs, call.endNs, record.id,
                            record.target != ObjectId::None || record.targetOffset != 0});
        any |= readFinishedElsewhere(m_queue, record.id);
    } else if (m_node && isSweepDue(*m_queue, call.endNs)) {
        any = readFinishedElsewhere(nullptr, kEveryCommand);
    }
    if (any)
        m_call.chargeTracer(wire::TracerWork::ReadStamps);
}

cl_int enqueueMarker(Call& call, PointerTo<Function::clEnqueueMarker> real, cl_command_queue queue, cl_event* eventOut)
{
    Command command(call, knownQueue(call.subject), CL_COMMAND_MARKER, false, eventOut);
    if (!eventOut)
        command.leaveUntimed();
    const cl_int result = call.invoke(real, queue, command.eventPointer());
    command.accept(queue);
    command.publish();
    return result;
}

cl_int enqueueBarrier(Call& call, PointerTo<Function::clEnqueueBarrier> real, cl_command_queue queue)
{
    Command command(call, nullptr, CL_COMMAND_BARRIER, false, nullptr);
    const cl_int result = call.invoke(real, queue);
    command.accept(queue);
    command.publish();
    return result;
}

cl_int enqueueWaitForEvents(Call& call, PointerTo<Function::clEnqueueWaitForEvents> real, cl_command_queue queue,
                            cl_uint count, const cl_event* events)
{
    Command command(call, nullptr, CL_COMMAND_BARRIER, false, nullptr);
    const cl_int result = call.invoke(real, queue, count, events);
    if (command.accept(queue))
        emitWaitList(count, events);
    command.publish();
    return result;
}

} // namespace gapline::tracer
