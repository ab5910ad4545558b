#pragma once

#include "model/trace/trace.h"

#include <functional>

namespace gapline {

/// The moment from which nothing held a command back, or at which a wait's work was over, and what came last.
struct Readiness {
    int64_t ns = kNoTime;       ///< kNoTime if there was nothing to wait for.
    Index command = kNoIndex;   ///< The work whose end it is,
    Index userEvent = kNoIndex; ///< or the call that completed a user event.
    bool isKnown = true;        ///< False if it could be later, for something that the trace lacks.

    void include(const Readiness& other)
    {
        const bool known = isKnown && other.isKnown;
        if (other.ns > ns)
            *this = other;
        isKnown = known;
    }
};

/// What each command and each blocking call had to wait for: queue order, wait lists, barriers and user events.
/// Markers pass on what they wait for, and so never are the answer.
class Dependencies {
public:
    explicit Dependencies(const Trace& trace);

    /// The commands that one waits for itself, by its queue's order and by its wait list.
    std::span<const Index> prerequisitesOf(Index command) const
    {
        return {m_prerequisites.data() + m_firstPrerequisite[command],
                m_prerequisites.data() + m_firstPrerequisite[command + 1]};
    }
    /// The rest of a call's wait list: user events, and events that the trace lacks.
    Readiness otherEventsOf(Index call) const;
    /// Visits each blocking call in order, with the commands that it waits for and no earlier clFinish has drained.
    void forEachWait(const std::function<void(Index call, std::span<const Index> commands)>& visit) const;
    /// The first clFlush or blocking call that can have submitted the command, if any starts before this time.
    Index flushOf(Index command, int64_t beforeNs = INT64_MAX) const;

    const Readiness& readinessOf(Index command) const { return m_ready[command]; }
    /// When a command was over, as its dependants see it.
    Readiness completionOf(Index command) const;
    Readiness completionOfEvent(Index event) const;
    /// When the work that a blocking call waited for was over.
    Readiness workOf(Index call) const;

    /// The command before it on its queue, markers included.
    Index previousOf(Index command) const { return m_previous[command]; }
    std::span<const Index> commandsOf(Index queue) const { return m_queueCommands[queue]; }
    /// The commands of a queue that were enqueued before this time.
    std::span<const Index> commandsBefore(Index queue, int64_t ns) const;
    /// The queue that a clFinish or a clFlush names, or the only one that it can be. Else kNoIndex.
    Index queueOf(const Call& call) const;
    std::span<const Index> queuesOf(Index process) const { return m_processQueues[process]; }

private:
    void indexCommands();
    void indexQueues();
    void orderCommands();
    void findFlushes();
    void addWaitList(Index call, Index beforeCommand, std::vector<Index>& commands) const;
    Readiness drainOf(Index queue, int64_t beforeNs) const;
    Readiness lastWorkBefore(const Call& call) const;

    const Trace& m_trace;
    std::vector<Readiness> m_ready;
    std::vector<Index> m_prerequisites;
    std::vector<Index> m_firstPrerequisite{0}; ///< For each command, and one more.
    std::vector<Index> m_flushes;
    std::vector<Index> m_previous;
    std::vector<Index> m_lastToEnd; ///< Among a command and those before it on its queue.
    std::vector<std::vector<Index>> m_queueCommands;
    std::vector<std::vector<Index>> m_processQueues;
    std::vector<std::vector<Index>> m_byEnd; ///< Each process's timed work.
    std::vector<bool> m_hasUntimedWork;
    std::vector<std::pair<Index, Index>> m_completers; ///< Of user events, by object.
    std::vector<std::pair<Index, Index>> m_queueOfObject;
};

/// How a blocking call spent its time. The three add up to its duration.
struct BlockingSplit {
    int64_t waitingNs = 0; ///< For earlier commands, and for its own to start.
    int64_t ownNs = 0;     ///< While its own command ran.
    int64_t wakingNs = 0;  ///< After its work was over.
};

/// Nothing for a call that does not block, or whose work has no times.
std::optional<BlockingSplit> splitBlockingCall(const Trace& trace, const Dependencies& dependencies, Index call);

} // namespace gapline
