#include "model/analysis/dependencies.h"

#include "model/analysis/policy.h"
#include "model/base/search.h"

namespace gapline {
namespace {

constexpr Readiness kUnknown{.isKnown = false};

Index lookUp(const std::vector<std::pair<Index, Index>>& sorted, Index key)
{
    const auto found = std::lower_bound(sorted.begin(), sorted.end(), std::pair(key, Index{0}));
    return key != kNoIndex && found != sorted.end() && found->first == key ? found->second : kNoIndex;
}

} // namespace

Dependencies::Dependencies(const Trace& trace)
    : m_trace(trace), m_queueCommands(trace.queues.size()), m_processQueues(trace.processes.size()),
      m_byEnd(trace.processes.size()), m_hasUntimedWork(trace.processes.size())
{
    for (Index i = 0; i < trace.calls.size(); ++i) {
        if (trace.roleOf(trace.calls[i]) == CallRole::CompleteUserEvent && trace.calls[i].error == 0)
            m_completers.emplace_back(trace.calls[i].object(), i);
    }
    std::ranges::sort(m_completers);
    indexCommands();
    indexQueues();
    orderCommands();
    findFlushes();
}

void Dependencies::indexCommands()
{
    for (Index i = 0; i < m_trace.commands.size(); ++i) {
        const Command& command = m_trace.commands[i];
        const Index process = m_trace.queues[command.queue].process;
        m_queueCommands[command.queue].push_back(i);
        if (command.isTimedWork())
            m_byEnd[process].push_back(i);
        else if (command.isWork())
            m_hasUntimedWork[process] = true;
    }
    const auto endOf = [&](Index command) { return m_trace.commands[command].overNs(); };
    for (std::vector<Index>& commands : m_byEnd) {
        if (!std::ranges::is_sorted(commands, {}, endOf))
            std::ranges::stable_sort(commands, {}, endOf);
    }
}

void Dependencies::indexQueues()
{
    for (Index i = 0; i < m_trace.queues.size(); ++i) {
        m_queueOfObject.emplace_back(m_trace.queues[i].object, i);
        if (!m_queueCommands[i].empty())
            m_processQueues[m_trace.queues[i].process].push_back(i);
    }
    std::ranges::sort(m_queueOfObject);
}

void Dependencies::orderCommands()
{
    // Without wait lists, a command is still known to wait for nothing else if its process has nothing else.
    std::vector<bool> areWaitsKnown;
    for (const std::vector<Index>& queues : m_processQueues) {
        const auto isOnFirstDevice = [&](Index i) {
            return m_trace.queues[i].device == m_trace.queues[queues[0]].device;
        };
        const bool hasNothingElse = m_completers.empty() && std::ranges::all_of(queues, isOnFirstDevice);
        areWaitsKnown.push_back(m_trace.hasWaitLists || hasNothingElse);
    }

    struct QueueState {
        Index last = kNoIndex;
        Index barrier = kNoIndex;     ///< What every later command waits for.
        std::vector<Index> unordered; ///< Out of order: since the last marker for all, and with it.
        int64_t lastEndNs = kNoTime;
    };
    std::vector<QueueState> states(m_trace.queues.size());
    m_ready.reserve(m_trace.commands.size());
    for (Index i = 0; i < m_trace.commands.size(); ++i) {
        const Command& command = m_trace.commands[i];
        const Queue& queue = m_trace.queues[command.queue];
        QueueState& state = states[command.queue];
        // Of two threads that enqueue at once, either can get into the queue first.
        const Index before = state.barrier != kNoIndex ? completionOf(state.barrier).command : kNoIndex;
        const bool overtakes =
            command.hasRun() && before != kNoIndex && command.ns[End] <= m_trace.commands[before].ns[Start];
        const bool keepsOrder = !queue.outOfOrder && !overtakes;

        if (state.barrier != kNoIndex && !overtakes)
            m_prerequisites.push_back(state.barrier);
        if (command.kind() == CommandKind::Marker && m_trace.waitsOf(command.call).empty()) {
            m_prerequisites.insert(m_prerequisites.end(), state.unordered.begin(), state.unordered.end());
            state.unordered.clear();
        }
        addWaitList(command.call, i, m_prerequisites);
        m_firstPrerequisite.push_back(static_cast<Index>(m_prerequisites.size()));

        Readiness ready{.isKnown = areWaitsKnown[queue.process]};
        for (const Index prerequisite : prerequisitesOf(i))
            ready.include(completionOf(prerequisite));
        ready.include(otherEventsOf(command.call));
        m_ready.push_back(ready);

        const int64_t endNs = completionOf(i).ns;
        const bool endsLast = state.last == kNoIndex || keepsOrder || endNs >= state.lastEndNs;
        m_lastToEnd.push_back(endsLast ? i : m_lastToEnd[state.last]);
        m_previous.push_back(std::exchange(state.last, i));
        state.lastEndNs = std::max(state.lastEndNs, endNs);
        if (queue.outOfOrder)
            state.unordered.push_back(i);
        if (keepsOrder || command.does(effect::Barrier))
            state.barrier = i;
    }
}

void Dependencies::findFlushes()
{
    m_flushes.resize(m_trace.commands.size(), kNoIndex);
    std::vector<Index> ofQueue(m_trace.queues.size(), kNoIndex);
    std::vector<Index> ofThread(m_trace.threads.size(), kNoIndex); // Those that name no queue.
    for (auto i = static_cast<Index>(m_trace.calls.size()); i-- > 0;) {
        const Call& call = m_trace.calls[i];
        if (call.blocks || m_trace.roleOf(call) == CallRole::Flush) {
            const Index queue = queueOf(call);
            (queue != kNoIndex ? ofQueue[queue] : ofThread[call.thread]) = i;
        }
        if (call.hasCommand)
            m_flushes[call.command()] = std::min(ofQueue[queueOf(call)], ofThread[call.thread]);
    }
}

void Dependencies::addWaitList(Index call, Index beforeCommand, std::vector<Index>& commands) const
{
    for (const Wait& wait : m_trace.waitsOf(call)) {
        if (const Index command = m_trace.commandOfEvent(wait.event); command < beforeCommand)
            commands.push_back(command);
    }
}

Readiness Dependencies::otherEventsOf(Index call) const
{
    Readiness events;
    for (const Wait& wait : m_trace.waitsOf(call)) {
        if (m_trace.commandOfEvent(wait.event) == kNoIndex)
            events.include(completionOfEvent(wait.event));
    }
    return events;
}

void Dependencies::forEachWait(const std::function<void(Index, std::span<const Index>)>& visit) const
{
    std::vector<size_t> drainedCounts(m_trace.queues.size());
    std::vector<Index> commands;
    for (Index i = 0; i < m_trace.calls.size(); ++i) {
        const Call& call = m_trace.calls[i];
        if (!call.blocks)
            continue;
        commands.clear();
        const Index queue = queueOf(call);
        if (call.hasCommand) {
            commands.push_back(call.command());
        } else if (m_trace.roleOf(call) == CallRole::Finish && queue != kNoIndex) {
            const std::span<const Index> all = commandsBefore(queue, call.startNs);
            // On a queue that keeps the order, the last stands for all.
            const size_t first = m_trace.queues[queue].outOfOrder ? drainedCounts[queue] : all.size() - 1;
            const std::span<const Index> drained = all.subspan(std::min(first, all.size()));
            commands.assign(drained.begin(), drained.end());
            drainedCounts[queue] = std::max(drainedCounts[queue], all.size());
        } else {
            addWaitList(i, kNoIndex, commands);
        }
        visit(i, commands);
    }
}

Index Dependencies::flushOf(Index command, int64_t beforeNs) const
{
    const Index flush = m_flushes[command];
    return flush != kNoIndex && m_trace.calls[flush].startNs < beforeNs ? flush : kNoIndex;
}

Readiness Dependencies::completionOf(Index command) const
{
    const Command& found = m_trace.commands[command];
    if (found.isWork() && found.state != CommandState::Failed)
        return found.hasRun() ? Readiness{found.overNs(), command} : kUnknown;
    return command < m_ready.size() ? m_ready[command] : kUnknown;
}

Readiness Dependencies::completionOfEvent(Index event) const
{
    if (const Index command = m_trace.commandOfEvent(event); command != kNoIndex)
        return completionOf(command);
    // A driver can start the dependants before this call returns, so its start counts.
    const Index completer = lookUp(m_completers, event);
    return completer != kNoIndex ? Readiness{m_trace.calls[completer].startNs, kNoIndex, completer} : kUnknown;
}

std::span<const Index> Dependencies::commandsBefore(Index queue, int64_t ns) const
{
    const std::vector<Index>& commands = m_queueCommands[queue];
    static thread_local size_t hint = 0;
    return {commands.begin(),
            partitionPointNear(commands, hint, [&](Index i) { return m_trace.askedNs(m_trace.commands[i]) < ns; })};
}

Index Dependencies::queueOf(const Call& call) const
{
    if (call.hasCommand)
        return m_trace.commands[call.command()].queue;
    if (const Index queue = lookUp(m_queueOfObject, call.object()); queue != kNoIndex)
        return queue;
    const std::span<const Index> candidates = queuesOf(m_trace.threads[call.thread].process);
    return candidates.size() == 1 ? candidates[0] : kNoIndex;
}

Readiness Dependencies::drainOf(Index queue, int64_t beforeNs) const
{
    const std::span<const Index> commands = commandsBefore(queue, beforeNs);
    return commands.empty() ? Readiness() : completionOf(m_lastToEnd[commands.back()]);
}

Readiness Dependencies::workOf(Index index) const
{
    const Call& call = m_trace.calls[index];
    if (call.hasCommand)
        return completionOf(call.command());
    Readiness work;
    if (call.isOpen || call.error != 0)
        return kUnknown;
    if (call.hasWaitList) {
        for (const Wait& wait : m_trace.waitsOf(index))
            work.include(completionOfEvent(wait.event));
        return work;
    }
    if (const Index queue = queueOf(call); queue != kNoIndex && m_trace.roleOf(call) == CallRole::Finish)
        return drainOf(queue, call.startNs);

    return lastWorkBefore(call);
}

/// For a call that does not say what it waits for: the last work to have ended in time.
Readiness Dependencies::lastWorkBefore(const Call& call) const
{
    const Index process = m_trace.threads[call.thread].process;
    const std::vector<Index>& commands = m_byEnd[process];
    auto at = std::partition_point(commands.begin(), commands.end(), [&](Index i) {
        return m_trace.commands[i].overNs() <= call.endNs + policy::kClockSlackNs;
    });
    // Other threads may have enqueued work while it waited.
    for (int steps = 0; at != commands.begin() && steps < policy::kLongestSearch; ++steps) {
        const Command& command = m_trace.commands[*--at];
        if (m_trace.askedNs(command) < call.startNs)
            return {command.overNs(), *at, kNoIndex, !m_hasUntimedWork[process]};
    }
    return commands.empty() || at != commands.begin() ? kUnknown : Readiness();
}

std::optional<BlockingSplit> splitBlockingCall(const Trace& trace, const Dependencies& dependencies, Index index)
{
    const Call& call = trace.calls[index];
    const Readiness work = call.blocks ? dependencies.workOf(index) : kUnknown;
    if (!work.isKnown)
        return std::nullopt;
    const auto inCall = [&](int64_t ns) { return std::clamp(ns, call.startNs, call.endNs); };
    const int64_t overNs = inCall(work.ns);
    const bool ranOwn = call.hasCommand && trace.commands[call.command()].isTimedWork();
    const int64_t ownStartNs = ranOwn ? inCall(trace.commands[call.command()].ns[Start]) : overNs;
    return BlockingSplit{ownStartNs - call.startNs, overNs - ownStartNs, call.endNs - overNs};
}

} // namespace gapline
