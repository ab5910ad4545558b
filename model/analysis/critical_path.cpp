#include "model/analysis/critical_path.h"

#include "model/analysis/edge_times.h"
#include "model/base/statistics.h"

#include <ranges>

namespace gapline {
namespace {

using Node = ReplayGraph::Node;
using Edge = ReplayGraph::Edge;

/// The edge that holds a node back when untraced. Null if none leads to it.
const Edge* bindingEdgeOf(const Replay& replay, Index node)
{
    const std::span<const Edge> edges = replay.graph().edgesOf(node);
    const auto arrivalOf = [&](const Edge& edge) { return replay.untracedEndOf(edge.from) + edge.untracedNs; };
    return edges.empty() ? nullptr : &*std::ranges::max_element(edges, {}, arrivalOf);
}

/// Of the nodes in a range that pass a test, the one that ends last when untraced. kNoIndex if there is none.
Index lastNodeIn(const Replay& replay, const TimeRange& range, auto passes)
{
    Index last = kNoIndex;
    const auto [first, end] = replay.graph().nodesIn(range);
    for (Index i = first; i < end; ++i) {
        if (passes(replay.graph().nodes[i]) &&
            (last == kNoIndex || replay.untracedEndOf(i) >= replay.untracedEndOf(last)))
            last = i;
    }
    return last;
}

bool isRun(const Node& node)
{
    return node.kind == Node::Run;
}

/// What the end of a range leads to: the next command, or else the end of the run.
Index nodeFollowing(const Replay& replay, const TimeRange& range)
{
    const std::vector<Node>& nodes = replay.graph().nodes;
    const auto next = std::find_if(nodes.begin() + replay.graph().nodesIn(range).end, nodes.end(), isRun);
    if (next != nodes.end())
        return static_cast<Index>(next - nodes.begin());
    return lastNodeIn(replay, {}, [](const Node&) { return true; });
}

class PieceWalker {
public:
    PieceWalker(const Replay& replay, const std::function<void(const PathPiece&)>& visit)
        : m_replay(replay), m_graph(replay.graph()), m_trace(replay.evidence().trace), m_visit(visit)
    {
    }

    /// Covers the range with the path to this node. Where that does not reach, the thread of `standIn` does, or else
    /// the first or the last thread.
    void walkBack(Index node, TimeRange left, const Call* standIn = nullptr)
    {
        if (left.isEmpty())
            return;
        const Call* firstCall = standIn;
        const Call* lastCall = standIn;
        if (!standIn && !m_trace.calls.empty()) {
            firstCall = &m_trace.calls.front();
            lastCall = &m_trace.calls.back();
        }
        const int64_t reachedNs = node != kNoIndex ? m_graph.recordedEndOf(m_trace, node) : left.startNs;
        if (const TimeRange beyond = left.within({.startNs = reachedNs}); !beyond.isEmpty())
            coverByThreadOf(lastCall, beyond);
        left.endNs = std::min(left.endNs, reachedNs);

        const Edge* leaving = nullptr;
        while (!left.isEmpty()) {
            if (isRun(m_graph.nodes[node]))
                addRun(m_graph.nodes[node].item, left, leaving);
            left.endNs = std::min(left.endNs, m_graph.nodes[node].recordedNs);
            leaving = bindingEdgeOf(m_replay, node);
            if (!leaving)
                break;
            addEdge(*leaving, node, left);
            node = leaving->from;
            left.endNs = std::min(left.endNs, m_graph.recordedEndOf(m_trace, node));
        }
        if (!left.isEmpty())
            coverByThreadOf(firstCall, left);
    }

private:
    void add(const PathPiece& piece) const
    {
        if (piece.ns > 0)
            m_visit(piece);
    }

    void addCommand(Index command, int64_t ns) const
    {
        const bool isKernel = m_trace.commands[command].kind() == CommandKind::Kernel;
        add({isKernel ? PathCause::Kernel : PathCause::Transfer, ns, {Item::Command, command}});
    }

    void addRun(Index index, const TimeRange& range, const Edge* leaving) const
    {
        const Command& command = m_trace.commands[index];
        add({PathCause::Untimed, range.within({command.ns[End], command.overNs()}).lengthNs(), {Item::Command, index}});
        const int64_t runNs = range.within({command.ns[Start], command.ns[End]}).lengthNs();
        // What timing adds to a command is tracing where the next one can start that much sooner. Otherwise it stands
        // for overhead, since the graph has taken a whole round trip's cost out of the lags around it.
        const int64_t soonerNs = leaving ? std::min<int64_t>(leaving->lagNs, 0) - leaving->untracedNs : 0;
        const int64_t tracingNs = std::clamp<int64_t>(soonerNs, 0, runNs);
        const int64_t overheadNs = std::clamp<int64_t>(stretchOf(m_trace, command) - tracingNs, 0, runNs - tracingNs);
        add({PathCause::Tracing, tracingNs});
        add({PathCause::Launch, overheadNs, {Item::Command, index}});
        addCommand(index, runNs - tracingNs - overheadNs);
    }

    void addEdge(const Edge& edge, Index to, const TimeRange& range)
    {
        const EdgeTimes times = splitEdge(m_replay, edge, to, range);
        const Node& node = m_graph.nodes[to];
        const Item item{isRun(node) ? Item::Command : Item::Call, node.item};
        add({PathCause::Paused, times.pausedNs});
        add({PathCause::Tracing, times.tracingNs});
        add({PathCause::Untimed, times.untimedNs, item});
        if (times.commandNs > 0)
            addCommand(times.command, times.commandNs);
        if (edge.kind != Edge::Host)
            return add({isRun(node) ? PathCause::Launch : PathCause::Return, times.ownNs, item});
        // A wait for room is at the start of its edge.
        const int64_t startNs = m_graph.recordedEndOf(m_trace, edge.from) + times.commandNs;
        addHostTime(m_trace.calls[node.item].thread, range.within({startNs, node.recordedNs}), times.ownNs, item);
    }

    void coverByThreadOf(const Call* call, const TimeRange& range)
    {
        const int64_t knownNs = m_trace.unpausedNs(range);
        add({PathCause::Paused, range.lengthNs() - knownNs});
        if (!call)
            return add({PathCause::Untimed, knownNs});
        const int64_t ownNs =
            std::min(knownNs, lengthOutside(range, m_replay.evidence().threads.tracerWorkOf(call->thread)));
        add({PathCause::Tracing, knownNs - ownNs});
        addHostTime(call->thread, range, ownNs, {Item::Call, static_cast<Index>(call - m_trace.calls.data())});
    }

    /// Shares `untracedNs` among what the thread did in the range. It goes to `fallback` if that was nothing.
    void addHostTime(Index thread, const TimeRange& range, int64_t untracedNs, const Item& fallback)
    {
        if (untracedNs <= 0)
            return;
        m_states.clear();
        int64_t leftNs = 0;
        m_replay.evidence().threads.walk(thread, range, [&](const ThreadState& state) {
            if (state.kind != ThreadState::InTracer)
                leftNs += m_states.emplace_back(pieceOf(state)).ns;
        });
        if (leftNs == 0)
            return add({PathCause::HostCode, untracedNs, fallback, range});
        for (auto piece = m_states.rbegin(); piece != m_states.rend(); ++piece) {
            const int64_t recordedNs = piece->ns;
            piece->ns =
                recordedNs == leftNs ? untracedNs : std::min(untracedNs, scaled(untracedNs, ratio(recordedNs, leftNs)));
            leftNs -= recordedNs;
            untracedNs -= piece->ns;
            add(*piece);
        }
    }

    PathPiece pieceOf(const ThreadState& state) const
    {
        const int64_t ns = m_trace.pauses.empty() ? state.range.lengthNs() : m_trace.unpausedNs(state.range);
        if (state.kind == ThreadState::InCall)
            return {PathCause::HostCall,
                    std::min(ns, untracedNsOf(m_trace, m_trace.calls[state.call])),
                    {Item::Call, state.call}};
        const Index near = state.next != kNoIndex ? state.next : state.call;
        return {PathCause::HostCode, ns, {Item::Call, near}, state.range, state.call};
    }

    const Replay& m_replay;
    const ReplayGraph& m_graph;
    const Trace& m_trace;
    const std::function<void(const PathPiece&)>& m_visit;
    std::vector<PathPiece> m_states;
};

void walkBatch(const Replay& replay, const TimeRange& range, const std::function<void(const PathPiece&)>& visit)
{
    if (range.isEmpty())
        return;
    const Index last = lastNodeIn(replay, range, isRun);
    int64_t overNs = range.startNs;
    if (last != kNoIndex)
        overNs = std::min(range.endNs, replay.graph().recordedEndOf(replay.evidence().trace, last));
    PieceWalker walker(replay, visit);
    if (overNs < range.endNs)
        walker.walkBack(nodeFollowing(replay, range), {overNs, range.endNs});
    walker.walkBack(last, {range.startNs, overNs});
}

void walkWait(const Trace& trace, const TimeRange& range, const std::function<void(const PathPiece&)>& visit)
{
    const int64_t knownNs = trace.unpausedNs(range);
    if (knownNs > 0)
        visit({PathCause::Waiting, knownNs});
    if (knownNs < range.lengthNs())
        visit({PathCause::Paused, range.lengthNs() - knownNs});
}

} // namespace

void forEachPiece(const Replay& replay, const TimeRange& range, const std::function<void(const PathPiece&)>& visit)
{
    replay.job().throwIfStopped();
    const Service& service = replay.evidence().service;
    if (service.isEmpty())
        return walkBatch(replay, range, visit);
    walkBatch(replay, range.within({.startNs = service.turns.back().range.endNs}), visit);
    for (const Service::Turn& turn : service.turnsIn(range) | std::views::reverse) {
        if (turn.isWaiting())
            walkWait(replay.evidence().trace, range.within(turn.range), visit);
        else
            forEachPieceOfRequest(replay, service.requests[turn.request], range.within(turn.range), visit);
    }
    walkBatch(replay, range.within({.endNs = service.turns.front().range.startNs}), visit);
}

void forEachPieceOfRequest(const Replay& replay, const ServiceRequest& request, const TimeRange& range,
                           const std::function<void(const PathPiece&)>& visit)
{
    const Trace& trace = replay.evidence().trace;
    const ReplayGraph& graph = replay.graph();
    Index last = kNoIndex;
    for (const Index node : graph.nodesOf(trace, request)) {
        if (last == kNoIndex || graph.recordedEndOf(trace, node) >= graph.recordedEndOf(trace, last))
            last = node;
    }
    PieceWalker(replay, visit).walkBack(last, range, &trace.calls[request.lastCall]);
}

} // namespace gapline
