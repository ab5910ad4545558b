#include "collector/inject/lab/command.h"

#include "collector/inject/lab/capture/host_code.h"
#include "collector/inject/lab/remedies/loops.h"
#include "collector/inject/lab/remedies/queue_references.h"
#include "collector/inject/lab/remedies/waits.h"

namespace gapline::inject::lab {

Command::Command(const Call& call, cl_command_queue queue, CommandType type, bool isBlocking)
    : m_call(call), m_queue(Locked()->find(queue)), m_effects(traitsOf(type).effects), m_isBlocking(isBlocking)
{
    if (does(effect::Opaque))
        hideResults(GuardReason::UnknownFunction);
    if (type == CommandType::NATIVE_KERNEL || type == CommandType::SVM_FREE)
        noteUnwatchedHostCode();
    if (does(effect::ByPointer))
        hideResults(GuardReason::SharedMemory);
    // The model follows neither addresses nor lists of memory objects.
    if (does(effect::ByPointer | effect::Migrates))
        setOpaque();
    openLoops();
}

void Command::uses(cl_mem memory, bool writes)
{
    const Locked objects;
    if (const Memory* known = objects->find(memory))
        uses(known->storage, writes);
    else
        setOpaque();
}

void Command::uses(std::shared_ptr<Storage> storage, bool writes)
{
    const bool staysMapped = storage->mapCount > 0 && !does(effect::Unmaps);
    m_isWatched |= storage->isHostVisible || staysMapped;
    m_uses.push_back({std::move(storage), writes});
}

void Command::follows(cl_uint count, const cl_event* events)
{
    for (cl_uint i = 0; events && i < count; ++i)
        flushForEvent(events[i], m_queue.get());
    const Locked objects;
    for (cl_uint i = 0; events && i < count; ++i) {
        const Event* event = objects->find(events[i]);
        m_crossesQueues |= !event || (event->command.queue != m_queue && !event->command.isComplete());
    }
    // A wait for this command then tells the host of that other one too.
    m_isWatched |= m_crossesQueues;
}

/// Those that order an earlier use of its memory before it.
void Command::makeWaitsOfOtherQueues() const
{
    std::vector<std::shared_ptr<Queue>> others;
    for (const Locked objects; const Use& use : m_uses) {
        for (const CommandId& earlier : use.storage->uses) {
            if (earlier.queue != m_queue && earlier.hasDeferredWait())
                others.push_back(earlier.queue);
        }
    }
    for (const std::shared_ptr<Queue>& other : others)
        makeDeferredWait(*other, GuardReason::OtherQueue);
}

void Command::begin()
{
    if (does(effect::Opaque) || m_crossesQueues || !m_queue)
        makeDeferredWaits();
    if (!m_queue)
        return;
    makeWaitsOfOtherQueues();

    const Locked objects;
    Queue& queue = *m_queue;
    m_isAlone = queue.entering == 0;
    ++queue.entering;
    m_ahead = queue.accepted;
    m_number = ++queue.issued;
    const bool mayWriteHost = isWatched() || does(effect::WritesHost | effect::Maps);
    // A blocking write is done with its source when it returns.
    const bool readsHostLater = does(effect::Unmaps) || (does(effect::ReadsHost) && !m_isBlocking);
    if (mayWriteHost || readsHostLater)
        queue.visible = m_number;
    if (mayWriteHost)
        queue.writesHost = m_number;
    for (const auto& [storage, writes] : m_uses) {
        std::erase_if(storage->uses, [&](const CommandId& use) { return use.queue == m_queue || use.isComplete(); });
        storage->uses.push_back(id());
        storage->mayBeWritten |= writes;
    }
    if (!does(effect::Opaque))
        return;
    for (auto& [handle, memory] : objects->memories)
        memory.storage->mayBeWritten = true;
}

/// The last command that is certainly complete once this one is. Needs the lock.
uint64_t Command::coveredByItsEnd() const
{
    if (!m_queue->isInOrder)
        return 0;
    // Where threads enqueue at the same time, the driver's order may not be that of the numbers.
    const bool stayedAlone = m_isAlone && m_queue->issued == m_number;
    return stayedAlone ? m_number : m_ahead;
}

cl_int Command::end(cl_int result, const cl_event* event)
{
    if (!m_queue) {
        if (result == CL_SUCCESS)
            stopRemedies();
        return result;
    }
    Queue& queue = *m_queue;
    uint64_t covers = 0;
    {
        const Locked objects;
        covers = coveredByItsEnd();
        if (--queue.entering == 0)
            queue.accepted = queue.issued;
        if (result != CL_SUCCESS)
            return result;
        if (event)
            objects->events[*event] = {id(), covers};
        if (!m_uses.empty() && does(effect::Maps | effect::Unmaps))
            m_uses[0].storage->mapCount += does(effect::Maps) ? 1 : -1;
        countCommand(queue, m_number);
        trialBoard().launchCount += does(effect::Launch);
    }
    if (m_isBlocking && does(effect::WritesHost | effect::Maps))
        noteWait(queue, covers, m_number);
    if (!m_isBlocking && m_call.wants(LiveRemedy::AddFlush) && guardAllows(GuardReason::None))
        callBelow<Function::clFlush>(m_call.loader, queue.handle);
    return result;
}

} // namespace gapline::inject::lab
