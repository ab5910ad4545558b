#include "model/analysis/held_memory.h"

#include "model/base/statistics.h"

namespace gapline {
namespace {

/// A sub-buffer takes no memory of its own, and the driver does not keep SVM or USM for a command.
bool isKeptForCommands(const Trace& trace, const Object& object)
{
    return object.isMemory() && object.kind != ObjectKind::Pointer && !trace.isView(object);
}

} // namespace

HeldMemory::HeldMemory(const Evidence& evidence)
    : m_trace(evidence.trace), m_released(m_trace.queues.size()), m_created(m_trace.processes.size())
{
    std::vector<bool> awaitsLastUse(m_trace.objects.size());
    int64_t releasedCount = 0;
    for (Index i = 0; i < m_trace.objects.size(); ++i) {
        const Object& object = m_trace.objects[i];
        if (!isKeptForCommands(m_trace, object))
            continue;
        awaitsLastUse[i] = object.freedBy != kNoIndex;
        releasedCount += awaitsLastUse[i];
        if (object.createdBy == kNoIndex)
            continue;
        const Call& call = m_trace.calls[object.createdBy];
        m_created[m_trace.threads[call.thread].process].push_back({call.startNs, object.bytes});
    }
    for (std::vector<Created>& created : m_created)
        std::ranges::sort(created, {}, &Created::ns);

    for (auto i = static_cast<Index>(m_trace.commands.size()); releasedCount > 0 && i-- > 0;) {
        const Command& command = m_trace.commands[i];
        for (const Index memory : m_trace.memoryOf(command)) {
            if (!awaitsLastUse[memory])
                continue;
            awaitsLastUse[memory] = false;
            --releasedCount;
            const std::span<const Index> queued = evidence.dependencies.commandsOf(command.queue);
            const auto position = static_cast<size_t>(std::ranges::lower_bound(queued, i) - queued.begin());
            const Object& object = m_trace.objects[memory];
            m_released[command.queue].push_back({position, m_trace.calls[object.freedBy].startNs, object.bytes});
        }
    }
    for (std::vector<Released>& released : m_released)
        std::ranges::reverse(released);
}

int64_t HeldMemory::growthIn(Index queue, size_t first, size_t end, const TimeRange& range) const
{
    int64_t heldBytes = 0;
    const std::vector<Released>& released = m_released[queue];
    for (auto object = std::ranges::lower_bound(released, first, {}, &Released::lastUse);
         object != released.end() && object->lastUse < end; ++object) {
        if (object->releasedNs < range.endNs)
            addTo(heldBytes, object->bytes);
    }
    // What is held only adds to the peak as far as new objects come while it is.
    int64_t newBytes = 0;
    const std::vector<Created>& created = m_created[m_trace.queues[queue].process];
    for (auto object = std::ranges::lower_bound(created, range.startNs, {}, &Created::ns);
         object != created.end() && object->ns < range.endNs && newBytes < heldBytes; ++object)
        addTo(newBytes, object->bytes);
    return std::min(heldBytes, newBytes);
}

} // namespace gapline
