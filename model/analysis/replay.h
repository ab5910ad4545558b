#pragma once

#include "model/analysis/edits.h"
#include "model/analysis/replay_graph.h"

namespace gapline {

/// Runs a trace again on paper, with each command's time held fixed.
class Replay {
public:
    explicit Replay(const Evidence& evidence, const Job& job = {});

    /// From the first call to the last call or command, with the recorded lags.
    int64_t recordedNs() const;
    /// The same without what the tracer and profiling cost.
    int64_t untracedNs() const { return lengthOf(m_untracedNs); }
    /// What the edits would take off `untracedNs`, and for a service off each of its requests. It takes a pass over
    /// the graph.
    int64_t savingOf(const Edits& edits) const;
    /// Only what they would take off `untracedNs`. Work arrives no sooner for being done faster.
    int64_t runSavingOf(const Edits& edits) const;

    const Evidence& evidence() const { return m_evidence; }
    const ReplayGraph& graph() const { return m_graph; }
    const Job& job() const { return m_job; }
    /// When the edges that leave a node begin, untraced.
    int64_t untracedEndOf(Index node) const { return m_untracedNs[node]; }

private:
    struct Change;
    using Changes = std::vector<Change>;

    Index nodeAfter(Index thread, int64_t ns) const;
    bool waitsForUntimed(Index call) const;
    void applyToCommand(const Edit& edit, Changes& changes) const;
    void applyToCall(const Edit& edit, Changes& changes) const;
    /// When each node's edges leave it. `changes` is empty, or has one for each node.
    std::vector<int64_t> play(int64_t ReplayGraph::Edge::*lag, const Changes& changes) const;
    std::vector<int64_t> playWith(const Edits& edits) const;
    /// How much sooner the first request starts, and the run ends.
    int64_t startGainOf(const std::vector<int64_t>& timesNs) const;
    int64_t runGainOf(const std::vector<int64_t>& timesNs) const;
    int64_t lengthOf(const std::vector<int64_t>& timesNs) const;

    const Evidence& m_evidence;
    ReplayGraph m_graph;
    Job m_job;
    std::vector<int64_t> m_untracedNs;
    std::vector<std::vector<Index>> m_pacedNodes; ///< Of each round that starts when its work arrives.
};

} // namespace gapline
