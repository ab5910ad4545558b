#include "collector/inject/tracer/enqueue.h"

#include "collector/inject/tracer/node_pool.h"
#include "collector/inject/tracer/sweeper.h"
#include "collector/inject/tracer/waits.h"

#include <utility>

namespace gapline::inject::tracer {
namespace {

using Flag = wire::CommandRecord::Flag;

/// Tells whether the driver wrote the event, so that a failed call leaves the program's variable as the driver would.
cl_event unwritten()
{
    static constinit char place = 0;
    return reinterpret_cast<cl_event>(&place);
}

} // namespace

Command::Command(Call& call, Queue* queue, cl_command_type type, bool blocking, cl_event* eventOut, Shape shape)
    : m_call(call), m_queue(queue), m_eventOut(eventOut), m_event(unwritten())
{
    record.type = static_cast<uint16_t>(type);
    if (blocking) {
        record.flags |= Flag::Blocking;
        call.announce();
    }
    if (queue && queue->firstStream.get() == 0)
        queue->firstStream.set(t_thread.stream);
    else if (queue && queue->firstStream.get() != t_thread.stream)
        queue->shared.set(true);
    if (!queue)
        return;
    if (!call.isSilent())
        m_choice = chooseTiming(*queue, type, shape, eventOut != nullptr);
    record.scalarsHash = static_cast<uint16_t>(shape.scalars);
    m_hasEntered = queue->switchesProfiling();
    bool isProfiled = queue->hidesProfiling.get();
    if (m_hasEntered) {
        isProfiled = enterEnqueue(*queue, loader(), m_choice.isTimed);
        m_choice.isTimed &= isProfiled;
    }
    if (isProfiled)
        record.flags |= Flag::Profiled;
    if (m_choice.isTimed)
        m_node = NodePool<Pending>::take();
}

void Command::leaveUntimed()
{
    if (m_node)
        NodePool<Pending>::give(std::exchange(m_node, nullptr));
}

bool Command::accept(cl_command_queue queue, const void* result)
{
    m_result = result;
    if (m_hasEntered)
        leaveEnqueue(*m_queue);
    if (m_call.succeeded() && queue && !(m_queue && m_queue->key.get() == queue))
        m_queue = queueFor(loader(), queue);
    m_accepted = m_call.succeeded() && m_queue;
    const bool hasEvent = m_event && m_event != unwritten();
    if (!m_accepted || !hasEvent)
        leaveUntimed();

    if (m_accepted) {
        record.id = newObjectId();
        record.queue = m_queue->id.get();
        m_handle = hasEvent && m_eventOut ? addHandle(m_event, ObjectKind::Event, record.id) : nullptr;
        if (m_handle) {
            record.flags |= Flag::EventReturned;
            m_handle->enqueuedNs.set(m_call.record.startNs);
            m_handle->queue.store(m_queue, std::memory_order_release);
        }
        if (m_node) {
            record.flags |= Flag::Timed;
            *m_node = {m_event,
                       &loader(),
                       m_handle,
                       record.id,
                       m_call.record.endNs,
                       record.type == CL_COMMAND_UNMAP_MEM_OBJECT,
                       m_queue,
                       m_choice};
            if (m_eventOut)
                callBelow<Function::clRetainEvent>(loader(), m_event);
            if (m_handle)
                m_handle->heldCommand.set(record.id);
        }
    }
    return m_accepted && !m_call.isSilent();
}

void Command::addCover(const Cover& cover)
{
    if (!cover.queue || cover.queue->pending.size.load(std::memory_order_relaxed) == 0)
        return;
    if (!m_node && (m_node = NodePool<Pending>::take()))
        *m_node = {.handle = m_handle, .id = record.id, .enqueuedNs = m_call.record.endNs};
    if (Cover* copy = m_node ? NodePool<Cover>::take() : nullptr) {
        *copy = cover;
        copy->next = std::exchange(m_node->covers, copy);
    }
}

void Command::waitFor(cl_uint count, const cl_event* events)
{
    const bool isOutOfOrder = m_queue->outOfOrder.get();
    if (count == 0 && !isOutOfOrder) [[likely]]
        return;
    emitWaitList(count, events);
    for (cl_event event : std::span(events, events ? count : 0)) {
        if (const Cover cover = coverOf(findHandle(event)); isOutOfOrder || cover.queue != m_queue)
            addCover(cover);
    }
    if (!isOutOfOrder)
        return;
    const bool followsAll = count == 0 && (record.type == CL_COMMAND_MARKER || record.type == CL_COMMAND_BARRIER);
    if (followsAll)
        addCover({m_queue, kEveryCommand, m_call.record.startNs});
    else if (const int64_t barrierNs = m_queue->barrierNs.get(); barrierNs != 0)
        addCover({m_queue, m_queue->barrier.get(), barrierNs});
    if (followsAll && record.type == CL_COMMAND_BARRIER) {
        m_queue->barrier.set(record.id);
        m_queue->barrierNs.set(m_call.record.startNs);
    }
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
        const bool isInOrder = !m_queue->outOfOrder.get();
        const bool isWrite = record.target != ObjectId::None || record.targetOffset != 0;
        any = readCovered({m_queue, record.id, isInOrder ? call.startNs : 0, m_handle}, call.endNs, isWrite);
        noteWait(m_queue, call, isInOrder && !isWrite);
    }
    if (m_node && m_queue->pending.size.load(std::memory_order_relaxed) != 0)
        any |= tendSweeper(*m_queue);
    if (m_choice.isReadingDue)
        any |= askForSweep(*m_queue);
    if (any)
        m_call.chargeTracer(wire::TracerWork::ReadStamps);
}

cl_int enqueueMarker(Call& call, PointerTo<Function::clEnqueueMarker> real, cl_command_queue queue, cl_event* eventOut)
{
    Command command(call, knownQueue(call.subject), CL_COMMAND_MARKER, false, eventOut);
    if (!eventOut)
        command.leaveUntimed();
    const cl_int result = call.invoke(real, queue, command.eventPointer());
    if (command.accept(queue))
        command.waitFor(0, nullptr);
    command.publish();
    return result;
}

cl_int enqueueBarrier(Call& call, PointerTo<Function::clEnqueueBarrier> real, cl_command_queue queue)
{
    Command command(call, nullptr, CL_COMMAND_BARRIER, false, nullptr);
    const cl_int result = call.invoke(real, queue);
    if (command.accept(queue))
        command.waitFor(0, nullptr);
    command.publish();
    return result;
}

cl_int enqueueWaitForEvents(Call& call, PointerTo<Function::clEnqueueWaitForEvents> real, cl_command_queue queue,
                            cl_uint count, const cl_event* events)
{
    Command command(call, nullptr, CL_COMMAND_BARRIER, false, nullptr);
    const cl_int result = call.invoke(real, queue, count, events);
    if (command.accept(queue))
        command.waitFor(count, events);
    command.publish();
    return result;
}

} // namespace gapline::inject::tracer
