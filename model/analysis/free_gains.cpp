#include "model/analysis/free_gains.h"

#include "model/analysis/edge_times.h"
#include "model/base/large_array.h"
#include "model/base/search.h"

namespace gapline {
namespace {

using Node = ReplayGraph::Node;
using Edge = ReplayGraph::Edge;

/// Plays a range once for each resource, side by side.
class FreeReplays {
public:
    FreeReplays(const Replay& replay, const TimeRange& range, std::span<const WaitVerdict> waits)
        : m_replay(replay), m_graph(replay.graph()), m_trace(replay.evidence().trace), m_range(range),
          m_nodes(m_graph.nodesIn(range)), m_waits(waits)
    {
    }

    ResourceTimes gains()
    {
        reserveLarge(m_endsNs, m_nodes.end - m_nodes.first);
        int64_t lastNs = kNoTime;
        ResourceTimes freeLastNs;
        freeLastNs.ns.fill(kNoTime);
        for (Index i = m_nodes.first; i < m_nodes.end; ++i) {
            ResourceTimes& endsNs = m_endsNs.emplace_back(startsOf(i));
            if (m_graph.nodes[i].kind != Node::Run)
                continue;
            addRun(m_trace.commands[m_graph.nodes[i].item], endsNs);
            lastNs = std::max(lastNs, m_replay.untracedEndOf(i));
            for (const Resource resource : kResources)
                freeLastNs[resource] = std::max(freeLastNs[resource], endsNs[resource]);
        }
        ResourceTimes gainsNs;
        for (const Resource resource : kResources)
            gainsNs[resource] = std::max<int64_t>(0, lastNs - freeLastNs[resource]);
        return gainsNs;
    }

private:
    bool canGo(Index call)
    {
        const auto wait = partitionPointNear(m_waits, m_hint, [&](const WaitVerdict& v) { return v.call < call; });
        return wait != m_waits.end() && wait->call == call && wait->next != kNoIndex && !wait->isForWrite;
    }

    /// What each resource's being free takes off an edge.
    ResourceTimes freedOn(const Edge& edge, Index to) const
    {
        const EdgeTimes times = splitEdge(m_replay, edge, to, m_range);
        ResourceTimes freedNs;
        freedNs[edge.kind == Edge::Host ? Resource::Host : Resource::Waits] = times.ownNs;
        if (times.commandNs > 0)
            freedNs[resourceOf(m_trace.commands[times.command])] = times.commandNs;
        // As in the ledger, what timing adds to a command counts as overhead.
        if (const Node& from = m_graph.nodes[edge.from]; from.kind == Node::Run && edge.from >= m_nodes.first) {
            const int64_t stretchNs = stretchOf(m_trace, m_trace.commands[from.item]);
            freedNs[Resource::Waits] += std::clamp<int64_t>(stretchNs + edge.untracedNs, 0, stretchNs);
        }
        return freedNs;
    }

    ResourceTimes startsOf(Index node)
    {
        const std::span<const Edge> edges = m_graph.edgesOf(node);
        ResourceTimes startsNs;
        startsNs.ns.fill(edges.empty() ? m_graph.nodes[node].recordedNs : TimeRange().startNs);
        for (const Edge& edge : edges) {
            const ResourceTimes freedNs = freedOn(edge, node);
            const bool isNeedless = edge.kind == Edge::Wake && canGo(m_graph.nodes[node].item);
            for (const Resource resource : kResources) {
                if (resource == Resource::Waits && isNeedless)
                    continue;
                const int64_t fromNs = edge.from < m_nodes.first ? m_replay.untracedEndOf(edge.from)
                                                                 : m_endsNs[edge.from - m_nodes.first][resource];
                // The limit only matters for a damaged file, whose commands can all be years long.
                const int64_t arrivalNs = std::min(fromNs + edge.untracedNs - freedNs[resource], TimeRange().endNs);
                startsNs[resource] = std::max(startsNs[resource], arrivalNs);
            }
        }
        return startsNs;
    }

    void addRun(const Command& command, ResourceTimes& timesNs) const
    {
        for (const Resource resource : kResources)
            timesNs[resource] += command.runNs() + command.untimedNs;
        const int64_t keptNs = std::max(command.ns[End] - m_range.endNs, stretchOf(m_trace, command));
        timesNs[resourceOf(command)] -= std::max<int64_t>(0, command.runNs() - keptNs);
    }

    const Replay& m_replay;
    const ReplayGraph& m_graph;
    const Trace& m_trace;
    TimeRange m_range;
    ReplayGraph::NodeRange m_nodes;
    std::span<const WaitVerdict> m_waits;
    size_t m_hint = 0;
    std::vector<ResourceTimes> m_endsNs; ///< Of the range's nodes.
};

} // namespace

ResourceTimes gainsIfFree(const Replay& replay, const TimeRange& range, std::span<const WaitVerdict> waits)
{
    replay.job().throwIfStopped();
    return FreeReplays(replay, range, waits).gains();
}

} // namespace gapline
