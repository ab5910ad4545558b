#include "model/import/event_staging.h"

#include "model/format/clock_map.h"
#include "model/format/stamp_check.h"

#include <set>

namespace gapline {
namespace {

/// Times in whole microseconds, and stamps that are shifted one command at a time, are this far off.
constexpr int64_t kSlackNs = 50'000;

} // namespace

std::optional<EventStaging::Times> EventStaging::timesOf(const JsonEvent& event)
{
    const std::optional<int64_t> startNs = parseMicroseconds(event.time);
    const std::optional<int64_t> durationNs = parseMicroseconds(event.duration);
    if (startNs && durationNs && *startNs + *durationNs < kTimeLimitNs)
        return Times{*startNs, *startNs + *durationNs};
    ++tables.damagedCount;
    return std::nullopt;
}

Index EventStaging::threadOf(const JsonEvent& event)
{
    return tables.thread(tables.process(parseInteger(event.pid)), parseInteger(event.tid));
}

int64_t EventStaging::linkIn(std::string_view text)
{
    return isNumeral(text) ? parseInteger(text).value_or(kNoLink) : kNoLink;
}

void EventStaging::addCall(Index thread, std::string_view function, Times times, int64_t link, bool blocks)
{
    auto known = m_functionIndices.find(function);
    if (known == m_functionIndices.end()) {
        tables.checkFunctionCount(m_functions.size() + 1);
        known = m_functionIndices.emplace(function, static_cast<uint16_t>(m_functions.size())).first;
        m_functions.push_back(
            {tables.writer.name(function), tables.writer.name(commandTypeOf(function)), canBlock(function)});
    }
    const bool enqueues = m_functions[known->second].commandType != NameId::None;
    m_calls.push_back({times, enqueues ? link : kNoLink, thread, known->second, blocks});
    m_tellsBlocking |= blocks;
}

void EventStaging::linkCallAt(Index thread, int64_t startNs, int64_t link)
{
    m_linksByTime.emplace_back(thread, startNs, link);
}

void EventStaging::addPhase(Index thread, std::string_view name, Times times)
{
    m_spans.push_back({times, thread, tables.writer.name(name), true});
}

void EventStaging::addTracerWork(Index thread, std::string_view name, Times times)
{
    m_spans.push_back({times, thread, tables.writer.name(name), false});
}

EventStaging::StagedCommand& EventStaging::newCommand(Index queue, std::string_view name, int64_t firstNs, int64_t link)
{
    auto known = m_kindIndices.find(name);
    if (known == m_kindIndices.end()) {
        known = m_kindIndices.emplace(name, static_cast<Index>(m_kinds.size())).first;
        const CommandName parsed = parseCommandName(name);
        m_kinds.push_back({tables.writer.name(parsed.type), tables.writer.name(parsed.name), parsed.bytes,
                           tables.geometry(parsed.size, parsed.groupSize)});
    }
    const auto ordinal = static_cast<Index>(m_commands.size());
    return m_commands.emplace_back(
        StagedCommand{.orderNs = firstNs, .link = link, .queue = queue, .kind = known->second, .ordinal = ordinal});
}

void EventStaging::addCommand(Index queue, std::string_view name, Times times, int64_t link)
{
    newCommand(queue, name, times.startNs, link).ns = {kNoTime, kNoTime, times.startNs, times.endNs};
}

void EventStaging::addStampedCommand(Index queue, std::string_view name, const Stamps& ns, int64_t order)
{
    newCommand(queue, name, ns[Start] != kNoTime ? ns[Start] : ns[End], order).ns = ns;
}

void EventStaging::addCommandEvent(Index queue, const JsonEvent& event)
{
    std::string_view name = event.name;
    const std::optional<Stamp> stage = takeStage(name);
    const std::optional<int64_t> startNs = parseMicroseconds(event.time);
    const std::optional<int64_t> durationNs = parseMicroseconds(event.duration);
    if (!startNs || event.duration.empty()) {
        ++tables.damagedCount;
        return;
    }
    // Stamps out of order are subtracted without a sign. An end just before the start says the same.
    const int64_t endNs = durationNs && *startNs + *durationNs < kTimeLimitNs ? *startNs + *durationNs : *startNs - 1;
    if (!stage)
        return addCommand(queue, name, {*startNs, endNs}, linkIn(event.argumentId));

    const std::string key = fmt::format("{} {} {}", queue, event.tid, event.argumentId);
    const auto [entry, isNew] = m_partialCommands.try_emplace(key);
    if (isNew || m_commands[entry->second].stages & bitOf(*stage))
        entry->second = newCommand(queue, name, *startNs, linkIn(event.argumentId)).ordinal;
    StagedCommand& command = m_commands[entry->second];
    command.stages |= bitOf(*stage);
    command.ns[*stage] = *startNs;
    command.orderNs = std::min(command.orderNs, *startNs);
    if (!(command.stages & bitOf(*stage + 1U)))
        command.ns[*stage + 1U] = endNs;
    if (command.stages == (bitOf(Queued) | bitOf(Submit) | bitOf(Start)))
        m_partialCommands.erase(entry);
}

void EventStaging::moveCommands(const std::vector<Index>& newQueue)
{
    for (StagedCommand& command : m_commands)
        command.queue = newQueue[command.queue];
    std::erase_if(m_commands, [](const StagedCommand& command) { return command.queue == kNoIndex; });
}

void EventStaging::dropImplausible()
{
    std::vector<int64_t> samplesNs;
    for (size_t i = 0; i < m_calls.size(); i += m_calls.size() / 1000 + 1)
        samplesNs.push_back(m_calls[i].times.startNs);
    for (size_t i = 0; i < m_commands.size(); i += m_commands.size() / 1000 + 1)
        samplesNs.push_back(m_commands[i].orderNs);
    const PlausibleTimes plausible(std::move(samplesNs));
    const auto isAbsurd = [&](const auto& item) {
        return !plausible.hold(item.times.startNs) || !plausible.hold(item.times.endNs);
    };
    size_t dropped = std::erase_if(m_calls, isAbsurd) + std::erase_if(m_spans, isAbsurd);
    dropped += std::erase_if(m_commands, [&](const StagedCommand& command) {
        return std::any_of(command.ns.begin(), command.ns.end(),
                           [&](int64_t ns) { return ns != kNoTime && !plausible.hold(ns); });
    });
    tables.damagedCount += static_cast<int64_t>(dropped);
}

void EventStaging::linkById()
{
    std::sort(m_linksByTime.begin(), m_linksByTime.end());
    std::vector<Index> linked;
    for (Index i = 0; i < m_calls.size(); ++i) {
        StagedCall& call = m_calls[i];
        const auto flow = std::lower_bound(m_linksByTime.begin(), m_linksByTime.end(),
                                           std::tuple(call.thread, call.times.startNs, kNoLink));
        if (flow != m_linksByTime.end() && *flow <= std::tuple(call.thread, call.times.startNs, INT64_MAX))
            call.link = std::get<2>(*flow);
        if (call.link != kNoLink && m_functions[call.function].commandType != NameId::None)
            linked.push_back(i);
    }
    const auto keyOf = [&](Index i) { return std::pair(processOf(m_calls[i]), m_calls[i].link); };
    std::stable_sort(linked.begin(), linked.end(), [&](Index a, Index b) { return keyOf(a) < keyOf(b); });
    for (StagedCommand& command : m_commands) {
        const std::pair key(processOf(command), command.link);
        auto found = std::partition_point(linked.begin(), linked.end(), [&](Index i) { return keyOf(i) < key; });
        // Threads that enqueue at once can be given one id, and then only the type tells their calls apart.
        for (int tries = 0; found != linked.end() && keyOf(*found) == key && tries < 16; ++found, ++tries) {
            StagedCall& call = m_calls[*found];
            const NameId type = m_functions[call.function].commandType;
            const bool isTask = type == tables.writer.name("TASK");
            if (call.hasCommand || (type != m_kinds[command.kind].type && !isTask))
                continue;
            call.hasCommand = true;
            command.call = *found;
            break;
        }
    }
}

bool EventStaging::haveOneOrder(std::span<const Index> calls, std::span<const Index> commands) const
{
    const Index firstQueue = m_commands[commands[0]].queue;
    bool isOneQueue = true;
    bool hasQueued = true;
    bool followCalls = true;
    bool precedeNextCalls = true;
    for (size_t i = 0; i < calls.size(); ++i) {
        const StagedCommand& command = m_commands[commands[i]];
        const Times& call = m_calls[calls[i]].times;
        isOneQueue &= command.queue == firstQueue;
        hasQueued &= command.ns[Queued] != kNoTime;
        followCalls &= call.startNs <= command.orderNs + kSlackNs;
        if (i + 1 == calls.size())
            break;
        const int64_t nextCallNs = m_calls[calls[i + 1]].times.startNs;
        if (nextCallNs < call.endNs)
            return false;
        precedeNextCalls &= command.orderNs < nextCallNs;
    }
    // If no record is lost, a command that precedes its call only shows that the device's clock is early.
    if (isOneQueue && !tables.queues[firstQueue].outOfOrder.value_or(false))
        return followCalls || tables.isWhole();
    return followCalls && (hasQueued || precedeNextCalls);
}

/// Without ids, the nth command of a type is the nth call's, if they are equally many and their order is certain.
void EventStaging::linkByOrder()
{
    std::map<std::pair<ProcessId, NameId>, std::pair<std::vector<Index>, std::vector<Index>>> groups;
    for (Index i = 0; i < m_commands.size(); ++i) {
        if (m_commands[i].call == kNoIndex)
            groups[{processOf(m_commands[i]), m_kinds[m_commands[i].kind].type}].second.push_back(i);
    }
    for (Index i = 0; i < m_calls.size() && !groups.empty(); ++i) {
        const StagedCall& call = m_calls[i];
        const auto group = groups.find({processOf(call), m_functions[call.function].commandType});
        if (group != groups.end() && !call.hasCommand && call.link == kNoLink)
            group->second.first.push_back(i);
    }
    for (const auto& [key, group] : groups) {
        const auto& [calls, commands] = group;
        if (calls.size() != commands.size() || !haveOneOrder(calls, commands))
            continue;
        for (size_t i = 0; i < calls.size(); ++i)
            m_commands[commands[i]].call = calls[i];
    }
}

void EventStaging::writeCommands(const Job& job)
{
    for (size_t i = 0; i < m_commands.size(); ++i) {
        job.step("Writing commands", i, m_commands.size());
        const StagedCommand& command = m_commands[i];
        const Kind& kind = m_kinds[command.kind];
        CommandRow row{.id = CommandId{++tables.commandCount},
                       .queue = tables.queues[command.queue].id,
                       .type = kind.type,
                       .name = kind.name,
                       .bytes = kind.bytes,
                       .geometry = kind.geometry};
        if (command.call != kNoIndex) {
            const StagedCall& call = m_calls[command.call];
            const Function& function = m_functions[call.function];
            row.call = CallId{command.call + 1};
            row.type = function.commandType;
            if (m_tellsBlocking || !function.canBlock)
                row.blocking = call.blocks;
        }
        tables.setStamps(row, command.ns);
        tables.writer.add(row);
    }
}

void EventStaging::write(const Job& job)
{
    const auto sortCommands = [&] {
        std::sort(m_commands.begin(), m_commands.end(), [](const StagedCommand& a, const StagedCommand& b) {
            return std::tie(a.orderNs, a.link, a.ordinal) < std::tie(b.orderNs, b.link, b.ordinal);
        });
    };
    job.report("Sorting", 0);
    dropImplausible();
    const auto earlier = [](const StagedCall& a, const StagedCall& b) {
        return std::tie(a.times.startNs, a.times.endNs, a.link) < std::tie(b.times.startNs, b.times.endNs, b.link);
    };
    if (!std::is_sorted(m_calls.begin(), m_calls.end(), earlier))
        std::sort(m_calls.begin(), m_calls.end(), earlier);
    job.report("Sorting", 0.5);
    sortCommands();
    linkById();
    linkByOrder();

    // Ids follow the order of enqueueing, which the calls tell best if every command of the queue has one.
    std::set<Index> unlinkedQueues;
    for (const StagedCommand& command : m_commands) {
        if (command.call == kNoIndex)
            unlinkedQueues.insert(command.queue);
    }
    for (StagedCommand& command : m_commands) {
        if (command.ns[Queued] == kNoTime && !unlinkedQueues.contains(command.queue))
            command.orderNs = m_calls[command.call].times.startNs;
    }
    sortCommands();

    for (size_t i = 0; i < m_calls.size(); ++i) {
        job.step("Writing calls", i, m_calls.size());
        const StagedCall& call = m_calls[i];
        tables.writer.add(CallRow{CallId{++tables.callCount}, tables.threads[call.thread].id,
                                  m_functions[call.function].name, call.times.startNs,
                                  call.times.endNs - call.times.startNs});
    }
    writeCommands(job);
    IdCounter<PhaseId> phaseIds;
    for (const auto& [times, thread, name, isPhase] : m_spans) {
        const ThreadId id = tables.threads[thread].id;
        if (isPhase)
            tables.writer.add(PhaseRow{phaseIds.next(), id, name, times.startNs, times.endNs - times.startNs});
        else
            tables.writer.add(TracerSpanRow{id, name, times.startNs, times.endNs - times.startNs});
    }
}

} // namespace gapline
