#include "model/analysis/dependencies.h"

#include "model/base/search.h"

namespace gapline {
namespace {

/// How far after a wait's return an imported command can seem to end, though the wait covered it.
constexpr int64_t kClockSlackNs = 5000;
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
    bool hasUserEvents = false;
    for (Index i = 0; i < trace.calls.size(); ++i) {
        if (trace.roleOf(trace.calls[i]) == CallRole::CompleteUserEvent && trace.calls[i].error == 0) {
            m_completers.emplace_back(trace.calls[i].object(), i);
            hasUserEvents = true;
        }
    }
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Command& command = trace.commands[i];
        m_queueCommands[command.queue].push_back(i);
        if (command.isTimedWork())
            m_byEnd[trace.queues[command.queue].process].push_back(i);
        else if (command.isWork())
            m_hasUntimedWork[trace.queues[command.queue].process] = true;
    }
    const auto endsEarlier = [&](Index a, Index b) { return trace.commands[a].overNs() < trace.commands[b].overNs(); };
    for (std::vector<Index>& commands : m_byEnd) {
        if (!std::is_sorted(commands.begin(), commands.end(), endsEarlier))
            std::stable_sort(commands.begin(), commands.end(), endsEarlier);
    }
    // Without wait lists, a command is still known to wait for nothing else if its process has nothing else.
    std::vector<bool> hasOneDevice(trace.processes.size(), true);
    for (Index q = 0; q < trace.queues.size(); ++q) {
        const Queue& queue = trace.queues[q];
        m_queueOfObject.emplace_back(queue.object, q);
        std::vector<Index>& siblings = m_processQueues[queue.process];
        if (m_queueCommands[q].empty())
            continue;
        siblings.push_back(q);
        if (trace.queues[siblings[0]].device != queue.device)
            hasOneDevice[queue.process] = false;
    }
    std::sort(m_completers.begin(), m_completers.end());
    std::sort(m_queueOfObject.begin(), m_queueOfObject.end());

    struct QueueState {
        Index last = kNoIndex;
        Readiness barrier; ///< What every later command waits for.
        Readiness all;
    };
    std::vector<QueueState> states(trace.queues.size());
    m_ready.reserve(trace.commands.size());
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Command& command = trace.commands[i];
        const Queue& queue = trace.queues[command.queue];
        QueueState& state = states[command.queue];
        const std::span<const Wait> waits = trace.waitsOf(command.call);
        Readiness ready =
            command.kind() == CommandKind::Marker && waits.empty() && queue.outOfOrder ? state.all : state.barrier;
        // Of two threads that enqueue at once, either can get into the queue first.
        const bool overtakes =
            command.hasRun() && ready.command != kNoIndex && command.ns[End] <= trace.commands[ready.command].ns[Start];
        if (overtakes)
            ready = {};
        for (const Wait& wait : waits)
            ready.include(completionOfEvent(wait.event));
        ready.isKnown &= trace.hasWaitLists || (hasOneDevice[queue.process] && !hasUserEvents);
        m_ready.push_back(ready);

        const Readiness done = completionOf(i);
        const bool endsLast = state.last == kNoIndex || (!queue.outOfOrder && !overtakes) || done.ns >= state.all.ns;
        m_lastToEnd.push_back(endsLast ? i : m_lastToEnd[state.last]);
        m_previous.push_back(std::exchange(state.last, i));
        state.all.include(done);
        if ((!queue.outOfOrder && !overtakes) || command.does(effect::Barrier))
            state.barrier = done;
    }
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
    return {commands.begin(), partitionPointNear(commands, hint, [&](Index i) {
                const Command& command = m_trace.commands[i];
                return (command.call != kNoIndex ? m_trace.calls[command.call].startNs : m_trace.enqueuedNs(command)) <
                       ns;
            })};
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
    constexpr int kMostSteps = 64; // Past work that other threads enqueued while it waited.
    const Index process = m_trace.threads[call.thread].process;
    const std::vector<Index>& commands = m_byEnd[process];
    auto at = std::partition_point(commands.begin(), commands.end(),
                                   [&](Index i) { return m_trace.commands[i].overNs() <= call.endNs + kClockSlackNs; });
    for (int steps = 0; at != commands.begin() && steps < kMostSteps; ++steps) {
        const Command& command = m_trace.commands[*--at];
        if ((command.call != kNoIndex ? m_trace.calls[command.call].startNs : m_trace.enqueuedNs(command)) <
            call.startNs)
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
