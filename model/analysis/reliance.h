#pragma once

#include "model/analysis/evidence.h"
#include "model/analysis/wait_reason.h"

#include <set>

namespace gapline {

/// Who may rely on a run of commands being over. Commands are named by their positions in their queue.
class Reliance {
public:
    /// What the process does in a stretch of time that needs those commands, or may.
    struct Followers {
        bool usesOtherQueue = false;
        bool sharesMemory = false; ///< On another queue.
        bool opensGate = false;    ///< It completes a user event.
        bool freesPointer = false;
        bool readsEvent = false;
        bool rebuildsProgram = false;
    };

    /// The commands of `removedCalls`, which is sorted, count as not made.
    Reliance(const Evidence& evidence, std::span<const Index> removedCalls);

    /// Why the host may be relying on them, if it may. With `sparesLastWrite`, the source of the last does not count.
    std::optional<WaitReason> hostRelianceOn(Index queue, size_t first, size_t end, bool sparesLastWrite) const;

    /// All that would have to be true of them, because the trace cannot tell.
    WaitReasons conditionsFor(Index queue, size_t first, size_t end) const;

    Followers followersOf(Index queue, std::span<const Index> commands, const TimeRange& range) const;

private:
    /// The commands of a queue that have some property, each with its reason.
    using Marks = std::vector<std::pair<size_t, WaitReason>>;

    /// When commands were enqueued, in order.
    struct Uses {
        struct Use {
            int64_t ns;
            Index queue;
            Index nextElsewhere; ///< The next of them on another queue.
        };
        std::vector<Use> all;

        void link();
        bool hasOneBeside(Index queue, const TimeRange& range) const;
    };
    struct ProcessFacts {
        Uses work;
        Uses opaqueWork;
        std::vector<int64_t> gatesNs, freesNs, eventQueriesNs, rebuildsNs;
        bool hasHostVisibleMemory = false;
        bool mayReachUnnamed = false; ///< It calls a function by which a kernel could.
    };

    void readCalls();
    void noteCallback(Index object);
    void readCommands(std::span<const Index> removedCalls);
    void markConditions(Index index, size_t position);
    bool callsBack(Index index) const;
    std::optional<WaitReason> hostRelianceOf(const Command& command, const std::vector<int>& mapCounts) const;
    std::optional<WaitReason> conditionOf(const Command& command) const;

    const Trace& m_trace;
    std::vector<Marks> m_relied, m_writes; ///< By queue, as is the next.
    std::vector<std::map<WaitReason, std::vector<size_t>>> m_conditions;
    std::set<Index> m_commandsWithCallbacks;
    std::set<Index> m_memoryWithCallbacks;
    std::vector<Uses> m_memoryUses; ///< By object.
    std::vector<ProcessFacts> m_processes;
};

} // namespace gapline
