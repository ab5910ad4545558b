#pragma once

#include "model/analysis/replay_graph.h"

namespace gapline {

/// A change to a program, as what it does to the recorded run.
class Fix {
public:
    /// The call is not made, and nor is its command.
    void remove(Index call) { m_edits.push_back({Remove, call}); }
    /// The call returns without waiting.
    void unblock(Index call) { m_edits.push_back({Unblock, call}); }
    /// The call takes this much less.
    void shorten(Index call, int64_t ns) { m_edits.push_back({Shorten, call, ns}); }
    /// The host code that follows the call takes this much less.
    void shortenAfter(Index call, int64_t ns) { m_edits.push_back({ShortenAfter, call, ns}); }
    /// The command starts this much sooner after it could.
    void hasten(Index command, int64_t ns) { m_edits.push_back({Hasten, command, ns}); }
    /// The command is submitted when it is enqueued.
    void flush(Index command) { m_edits.push_back({Flush, command}); }
    /// The command runs for this much less, or more if that is negative.
    void speedUp(Index command, int64_t ns) { m_edits.push_back({SpeedUp, command, ns}); }

    void add(const Fix& other) { m_edits.insert(m_edits.end(), other.m_edits.begin(), other.m_edits.end()); }

    bool isEmpty() const { return m_edits.empty(); }

private:
    friend class Replay;
    enum Kind : uint8_t { Remove, Unblock, Shorten, ShortenAfter, Hasten, Flush, SpeedUp };
    struct Edit {
        Kind kind;
        Index item;
        int64_t ns = 0;
    };

    std::vector<Edit> m_edits;
};

/// What a run's time can go to.
enum class Resource : uint8_t {
    Host,
    Kernels,
    Transfers,
    Waits, ///< Launch and synchronisation overhead: the hand-overs between host and device.
};
inline constexpr std::array kResources{Resource::Host, Resource::Kernels, Resource::Transfers, Resource::Waits};

/// What the chain of events that sets the length of the devices' work is made of, untraced.
struct CriticalPath {
    int64_t hostNs = 0;
    int64_t kernelNs = 0;
    int64_t transferNs = 0;
    int64_t waitNs = 0;
    int64_t untimedNs = 0;
    std::vector<bool> commands; ///< Whether each is on it.

    int64_t totalNs() const { return hostNs + kernelNs + transferNs + waitNs + untimedNs; }
};

/// Runs a trace again on paper, with each command's time held fixed.
class Replay {
public:
    Replay(const Evidence& evidence, const Job& job = {});

    /// From the first call to the last call or command, with the recorded lags.
    int64_t recordedNs() const;
    /// The same without what the tracer and profiling cost.
    int64_t untracedNs() const { return lengthOf(m_untracedNs); }

    /// How much of a range is that cost.
    int64_t delayIn(const TimeRange& range) const;
    int64_t fixedCostNs() const { return m_graph.fixedCostNs; }
    /// What a fix would take off `untracedNs`.
    int64_t savingOf(const Fix& fix) const;

    /// How much sooner the last command of a range would end, if in that range this took no time.
    int64_t gainIfFree(Resource resource, const TimeRange& range) const;

    /// Gets each moment on a path, with the kind of the edge that leaves it.
    using PathVisitor = std::function<void(const ReplayGraph::Node&, ReplayGraph::Edge::Kind)>;
    /// Back from the last command of the range.
    CriticalPath criticalPath(const TimeRange& range, const PathVisitor& visit = {}) const;
    const ReplayGraph::Usual& usualFor(const Command& command) const;

private:
    struct Change;
    using Changes = std::vector<Change>;
    struct Split {
        std::array<int64_t, kResources.size()> ns{};
        int64_t untimedNs = 0;
    };

    std::pair<Index, Index> nodesIn(const TimeRange& range) const;
    Index lastRunOf(std::pair<Index, Index> nodes) const;
    /// What an edge's lag is spent on, as far as it lies in the range.
    Split split(const ReplayGraph::Edge& edge, const ReplayGraph::Node& to, const TimeRange& range) const;
    Index nodeAfter(Index thread, int64_t ns) const;
    bool waitsForUntimed(Index call) const;
    void apply(const Fix::Edit& edit, Changes& changes) const;
    /// When each node's edges leave it. `changes` is empty, or has one for each node.
    std::vector<int64_t> play(int64_t ReplayGraph::Edge::*lag, const Changes& changes) const;
    int64_t lengthOf(const std::vector<int64_t>& timesNs) const;

    const Evidence& m_evidence;
    ReplayGraph m_graph;
    Job m_job;
    std::vector<int64_t> m_untracedNs; ///< Of each node.
};

} // namespace gapline
