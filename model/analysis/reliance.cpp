#include "model/analysis/reliance.h"

#include "model/analysis/policy.h"

namespace gapline {
namespace {

std::optional<WaitReason> firstMarkIn(const std::vector<std::pair<size_t, WaitReason>>& marks, size_t first, size_t end)
{
    const auto found =
        std::partition_point(marks.begin(), marks.end(), [&](const auto& mark) { return mark.first < first; });
    if (found == marks.end() || found->first >= end)
        return std::nullopt;
    return found->second;
}

bool holdsAny(const std::vector<int64_t>& sortedNs, const TimeRange& range)
{
    const auto found = std::lower_bound(sortedNs.begin(), sortedNs.end(), range.startNs);
    return found != sortedNs.end() && *found < range.endNs;
}

} // namespace

void Reliance::Uses::link()
{
    const auto earlier = [](const Use& a, const Use& b) { return a.ns < b.ns; };
    if (!std::is_sorted(all.begin(), all.end(), earlier))
        std::stable_sort(all.begin(), all.end(), earlier);
    for (size_t i = all.size(); i-- > 1;)
        all[i - 1].nextElsewhere = all[i].queue != all[i - 1].queue ? static_cast<Index>(i) : all[i].nextElsewhere;
}

bool Reliance::Uses::hasOneBeside(Index queue, const TimeRange& range) const
{
    const auto use = std::partition_point(all.begin(), all.end(), [&](const Use& u) { return u.ns < range.startNs; });
    if (use == all.end() || (use->queue == queue && use->nextElsewhere == kNoIndex))
        return false;
    return (use->queue != queue ? use->ns : all[use->nextElsewhere].ns) < range.endNs;
}

Reliance::Reliance(const Evidence& evidence, std::span<const Index> removedCalls)
    : m_trace(evidence.trace), m_relied(m_trace.queues.size()), m_writes(m_trace.queues.size()),
      m_conditions(m_trace.queues.size()), m_processes(m_trace.processes.size())
{
    readCalls();
    readCommands(removedCalls);
    for (Uses& uses : m_memoryUses)
        uses.link();
    for (ProcessFacts& process : m_processes) {
        process.work.link();
        process.opaqueWork.link();
        for (std::vector<int64_t>* times :
             {&process.gatesNs, &process.freesNs, &process.eventQueriesNs, &process.rebuildsNs})
            std::sort(times->begin(), times->end());
    }
}

void Reliance::readCalls()
{
    std::vector<bool> readsEvent;
    std::vector<bool> widensReach;
    std::vector<bool> setsCallback;
    for (const Function& function : m_trace.functions) {
        readsEvent.push_back(function.name == "clGetEventInfo" || function.name == "clGetEventProfilingInfo");
        widensReach.push_back(function.name.starts_with("clSetKernel") && function.name != "clSetKernelArg");
        setsCallback.push_back(function.name == "clSetEventCallback" ||
                               function.name == "clSetMemObjectDestructorCallback");
    }
    const auto processOf = [&](const Call& call) -> ProcessFacts& {
        return m_processes[m_trace.threads[call.thread].process];
    };
    for (const Call& call : m_trace.calls) {
        if (m_trace.roleOf(call) == CallRole::CompleteUserEvent)
            processOf(call).gatesNs.push_back(call.startNs);
        else if (readsEvent[call.function])
            processOf(call).eventQueriesNs.push_back(call.startNs);
        else if (widensReach[call.function])
            processOf(call).mayReachUnnamed = true;
        else if (setsCallback[call.function] && call.object() != kNoIndex)
            noteCallback(call.object());
    }
    std::set<Index> builtPrograms;
    for (const Build& build : m_trace.builds) {
        if (build.program != kNoIndex && !builtPrograms.insert(build.program).second)
            processOf(m_trace.calls[build.call]).rebuildsNs.push_back(m_trace.calls[build.call].startNs);
    }
    for (const Object& object : m_trace.objects) {
        if (object.kind == ObjectKind::Pointer && object.freedBy != kNoIndex && !m_trace.calls[object.freedBy].blocks)
            processOf(m_trace.calls[object.freedBy]).freesNs.push_back(m_trace.calls[object.freedBy].startNs);
        if (object.isHostVisible() && object.createdBy != kNoIndex)
            processOf(m_trace.calls[object.createdBy]).hasHostVisibleMemory = true;
    }
}

void Reliance::noteCallback(Index object)
{
    if (!m_trace.objects[object].isMemory())
        m_commandsWithCallbacks.insert(m_trace.commandOfEvent(object));
    else if (m_trace.isView(m_trace.objects[object]))
        m_memoryWithCallbacks.insert(m_trace.objects[object].parent);
    else
        m_memoryWithCallbacks.insert(object);
}

bool Reliance::callsBack(Index index) const
{
    const auto hasCallback = [&](Index memory) { return m_memoryWithCallbacks.contains(memory); };
    if (m_commandsWithCallbacks.contains(index))
        return true;
    return !m_memoryWithCallbacks.empty() &&
           std::ranges::any_of(m_trace.memoryOf(m_trace.commands[index]), hasCallback);
}

void Reliance::markConditions(Index index, size_t position)
{
    const Command& command = m_trace.commands[index];
    std::map<WaitReason, std::vector<size_t>>& positions = m_conditions[command.queue];
    if (const std::optional<WaitReason> condition = conditionOf(command))
        positions[*condition].push_back(position);
    if (command.mayPrint)
        positions[WaitReason::KernelPrints].push_back(position);
    if (callsBack(index))
        positions[WaitReason::CallsBack].push_back(position);
}

void Reliance::readCommands(std::span<const Index> removedCalls)
{
    std::vector<size_t> counts(m_trace.queues.size());
    std::vector<int> mapCounts(m_trace.objects.size());
    const bool hasSeveralQueues = m_trace.queues.size() > 1;
    m_memoryUses.resize(hasSeveralQueues ? m_trace.objects.size() : 0);
    for (Index index = 0; index < m_trace.commands.size(); ++index) {
        const Command& command = m_trace.commands[index];
        const size_t position = counts[command.queue]++;
        if (std::ranges::binary_search(removedCalls, command.call))
            continue;
        if (std::optional<WaitReason> reason = hostRelianceOf(command, mapCounts))
            m_relied[command.queue].emplace_back(position, *reason);
        if (command.does(effect::ReadsHost) && (command.call == kNoIndex || !m_trace.calls[command.call].blocks))
            m_writes[command.queue].emplace_back(position, WaitReason::GuardsWrite);
        markConditions(index, position);
        for (const Index memory :
             command.does(effect::Maps | effect::Unmaps) ? m_trace.memoryOf(command) : std::vector<Index>())
            mapCounts[memory] = std::max(0, mapCounts[memory] + (command.does(effect::Maps) ? 1 : -1));
        if (!hasSeveralQueues || (command.kind() == CommandKind::Marker && !command.does(effect::Opaque)))
            continue;
        const Uses::Use use{m_trace.askedNs(command), command.queue, kNoIndex};
        ProcessFacts& process = m_processes[m_trace.queues[command.queue].process];
        process.work.all.push_back(use);
        const std::vector<Index> touched = m_trace.memoryOf(command);
        if (touched.empty() || command.does(effect::Opaque) || conditionOf(command))
            process.opaqueWork.all.push_back(use);
        for (const Index memory : touched)
            m_memoryUses[memory].all.push_back(use);
    }
}

std::optional<WaitReason> Reliance::hostRelianceOf(const Command& command, const std::vector<int>& mapCounts) const
{
    if (command.does(effect::WritesHost))
        return WaitReason::GuardsRead;
    if (command.does(effect::Maps))
        return WaitReason::GuardsMap;
    if (command.does(effect::Opaque) ||
        (command.does(effect::ByPointer) && !command.does(effect::Unmaps) && command.hostPointer != 0))
        return WaitReason::GuardsOpaque;
    for (const Index memory : m_trace.memoryOf(command)) {
        if (m_trace.objects[memory].isHostVisible() || (mapCounts[memory] > 0 && !command.does(effect::Unmaps)))
            return WaitReason::GuardsHostMemory;
    }
    // Imports do not have a kernel's arguments.
    if (command.does(effect::Launch) && !m_trace.importedFrom.empty() &&
        m_processes[m_trace.queues[command.queue].process].hasHostVisibleMemory)
        return WaitReason::MayGuardHostMemory;
    for (const Wait& wait : m_trace.waitsOf(command.call)) {
        const Index other = m_trace.commandOfEvent(wait.event);
        if (other == kNoIndex)
            return WaitReason::UserEvent;
        if (m_trace.commands[other].queue != command.queue)
            return WaitReason::GuardsOtherQueue;
    }
    return std::nullopt;
}

std::optional<WaitReason> Reliance::conditionOf(const Command& command) const
{
    const ProcessFacts& process = m_processes[m_trace.queues[command.queue].process];
    if (command.does(effect::ByPointer) && m_trace.memoryOf(command).empty())
        return WaitReason::UnnamedMemory;
    if (command.does(effect::Launch) && command.reachesUnnamed.value_or(process.mayReachUnnamed))
        return WaitReason::IndirectMemory;
    return std::nullopt;
}

std::optional<WaitReason> Reliance::hostRelianceOn(Index queue, size_t first, size_t end, bool sparesLastWrite) const
{
    std::optional<WaitReason> reason = firstMarkIn(m_relied[queue], first, end);
    return reason ? reason : firstMarkIn(m_writes[queue], first, end - sparesLastWrite);
}

WaitReasons Reliance::conditionsFor(Index queue, size_t first, size_t end) const
{
    WaitReasons conditions;
    if (!m_trace.queues[queue].isOrderKnown || !m_trace.hasObjects || !m_trace.importedFrom.empty())
        conditions.add(WaitReason::UnknownQueue);
    if (!m_trace.hasLookUps || !m_trace.untracedFunctions.empty())
        conditions.add(WaitReason::UntracedExtension);
    for (const auto& [condition, positions] : m_conditions[queue]) {
        const auto found = std::ranges::lower_bound(positions, first);
        if (found != positions.end() && *found < end)
            conditions.add(condition);
    }
    return conditions;
}

Reliance::Followers Reliance::followersOf(Index queue, std::span<const Index> commands, const TimeRange& range) const
{
    const ProcessFacts& process = m_processes[m_trace.queues[queue].process];
    Followers found{.usesOtherQueue = process.work.hasOneBeside(queue, range),
                    .opensGate = holdsAny(process.gatesNs, range),
                    .freesPointer = holdsAny(process.freesNs, range),
                    .readsEvent = holdsAny(process.eventQueriesNs, range),
                    .rebuildsProgram = holdsAny(process.rebuildsNs, range)};
    if (!found.usesOtherQueue)
        return found;
    found.sharesMemory =
        std::ssize(commands) > policy::kLongestSearch || process.opaqueWork.hasOneBeside(queue, range) ||
        std::any_of(commands.begin(), commands.end(), [&](Index i) {
            const std::vector<Index> touched = m_trace.memoryOf(m_trace.commands[i]);
            return (touched.empty() && m_trace.commands[i].isWork()) || conditionOf(m_trace.commands[i]) ||
                   std::any_of(touched.begin(), touched.end(),
                               [&](Index memory) { return m_memoryUses[memory].hasOneBeside(queue, range); });
        });
    return found;
}

} // namespace gapline
