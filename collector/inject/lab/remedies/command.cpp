#include "collector/inject/lab/remedies/command.h"

#include "collector/inject/lab/remedies/hooks.h"
#include "collector/inject/lab/remedies/loops.h"
#include "collector/inject/lab/remedies/queues.h"

#include <algorithm>

namespace gapline::remedies {

Command::Command(const Call& call, cl_command_queue queue, uint32_t effects)
    : m_call(call), m_handle(queue), m_queue(share(Locked()->queues, queue)), m_effects(effects)
{
    openLoops();
}

Command::~Command() = default;

void Command::uses(cl_mem memory, bool writes)
{
    const Locked state;
    if (const Memory* known = find(state->memories, memory))
        uses(known->storage, writes);
    else
        has(effect::Opaque);
}

void Command::uses(std::shared_ptr<Storage> storage, bool writes)
{
    m_isWatched |= storage->isHostVisible || (storage->mapCount > 0 && !(m_effects & effect::Unmaps));
    m_uses.emplace_back(std::move(storage), writes);
}

void Command::follows(cl_uint count, const cl_event* events)
{
    const Locked state;
    for (cl_uint i = 0; events && i < count; ++i) {
        const Event* event = find(state->events, events[i]);
        m_crossesQueues |= !event || (event->place.queue != m_queue && !event->place.isOver());
    }
    // A wait for this command then tells the host of that other one too.
    m_isWatched |= m_crossesQueues;
}

void Command::begin()
{
    const bool isOpaque = m_effects & effect::Opaque;
    if (isOpaque || m_crossesQueues || !m_queue)
        payDebts();
    if (!m_queue)
        return;
    std::vector<std::shared_ptr<Queue>> debtors;
    {
        const Locked state;
        for (const auto& [storage, writes] : m_uses) {
            for (const Place& use : storage->uses) {
                if (use.queue != m_queue && use.isOwed())
                    debtors.push_back(use.queue);
            }
        }
    }
    for (const std::shared_ptr<Queue>& debtor : debtors)
        payDebt(debtor, GuardReason::OtherQueue);

    const Locked state;
    Queue& queue = *m_queue;
    m_isAlone = queue.entering++ == 0;
    m_ahead = queue.accepted;
    m_number = ++queue.issued;
    // A blocking write is done with its source when it returns.
    const bool usesHost = m_effects & (effect::WritesHost | effect::Maps | effect::Unmaps) ||
                          ((m_effects & effect::ReadsHost) && !m_blocks);
    if (isWatched() || usesHost)
        queue.visible = m_number;
    if (isWatched() || (m_effects & (effect::WritesHost | effect::Maps)))
        queue.writesHost = m_number;
    for (const auto& [storage, writes] : m_uses) {
        std::erase_if(storage->uses, [&](const Place& use) { return use.queue == m_queue || use.isOver(); });
        storage->uses.push_back({m_queue, m_number});
        if (writes)
            storage->upload.reset();
    }
    if (!isOpaque)
        return;
    for (auto& [handle, memory] : state->memories)
        memory.storage->upload.reset();
}

cl_int Command::end(cl_int result, const cl_event* event)
{
    const bool isDone = result == CL_SUCCESS;
    if (!m_queue) {
        if (isDone)
            goBlind();
        return result;
    }
    uint64_t covers = 0;
    {
        const Locked state;
        Queue& queue = *m_queue;
        // Where threads enqueue at the same time, the driver's order may not be that of the numbers.
        covers = !queue.isInOrder ? 0 : m_isAlone && queue.issued == m_number ? m_number : m_ahead;
        if (--queue.entering == 0)
            queue.accepted = queue.issued;
        if (!isDone)
            return result;
        if (event)
            state->events[*event] = {{m_queue, m_number}, covers};
        if (!m_uses.empty() && (m_effects & (effect::Maps | effect::Unmaps)))
            m_uses[0].first->mapCount += m_effects & effect::Maps ? 1 : -1;
        countCommand(queue, m_number);
    }
    if (m_blocks && (m_effects & (effect::WritesHost | effect::Maps)))
        noteWait(m_call, *m_queue, covers, m_number);
    else if (!m_blocks && m_call.wants(LiveRemedy::AddFlush) && tally(GuardReason::None))
        m_call.make<Function::clFlush>(m_handle);
    return result;
}

} // namespace gapline::remedies
