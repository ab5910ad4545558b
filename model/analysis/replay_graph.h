#pragma once

// The dependency graph of a run. Its nodes are moments, and each follows from the latest of the edges that lead to it.

#include "model/analysis/evidence.h"

namespace gapline {

struct ReplayGraph {
    struct Node {
        enum Kind : uint8_t {
            CallStart,
            CallEnd,
            Run, ///< A command's start. Edges that leave it count from its end.
        };
        int64_t recordedNs = 0;
        Index item = kNoIndex;
        Index firstEdge = 0;
        Kind kind = CallStart;
    };

    struct Edge {
        enum Kind : uint8_t {
            Host,   ///< The thread's own time since its last node.
            Inside, ///< The least that a blocking call takes.
            Wake,   ///< From the end of a wait's work to its return.
            Launch, ///< From an enqueue or a user event to the command's start.
            Flush,  ///< From the call that made a lazy driver submit it.
            Chain,  ///< From the end of the work that it follows.
        };
        int64_t lagNs = 0;      ///< As recorded if the edge held its node back, and else what is usual.
        int64_t untracedNs = 0; ///< The same without the cost of the tracer and of profiling.
        Index from = 0;
        Kind kind = Host;
    };

    struct NodeRange {
        Index first = 0;
        Index end = 0;
    };

    ReplayGraph(const Evidence& evidence, const Job& job);

    NodeRange nodesIn(const TimeRange& range) const;
    /// Those of its calls and its commands. The first is that of its first call that has one.
    std::vector<Index> nodesOf(const Trace& trace, const ServiceRequest& request) const;

    /// When the edges that leave a node begin, as recorded.
    int64_t recordedEndOf(const Trace& trace, Index node) const
    {
        return nodes[node].kind == Node::Run ? trace.commands[nodes[node].item].overNs() : nodes[node].recordedNs;
    }

    std::span<const Edge> edgesOf(Index node) const
    {
        return {edges.data() + nodes[node].firstEdge,
                edges.data() + (node + 1 < nodes.size() ? nodes[node + 1].firstEdge : edges.size())};
    }

    std::vector<Node> nodes; ///< In order of time, and every edge comes from an earlier one.
    std::vector<Edge> edges;
    std::vector<std::vector<Index>> threadNodes;
    std::vector<Index> commandNodes; ///< kNoIndex for a command that is not timed work, or a bystander's.
    int64_t fixedCostNs = 0;         ///< What the tracer added to all the calls, beyond its recorded spans.
};

} // namespace gapline
