#include "model/analysis/edge_times.h"

#include "model/analysis/policy.h"

namespace gapline {
namespace {

using Node = ReplayGraph::Node;

/// A driver holds an enqueue back while its queue is full. That is a wait for the device, and not the host's work.
bool waitsForRoom(const Trace& trace, const Call& call)
{
    if (!call.hasCommand || call.blocks || call.durationNs() <= policy::kLongestEnqueueNs)
        return false;
    const Command& command = trace.commands[call.command()];
    return command.has(Start) && (command.ns[Start] - call.endNs) / policy::kFullQueueDepth > call.durationNs();
}

/// The command that the device of `waiting` has started last before a node. If none is near, `waiting` itself.
Index runningBefore(const Replay& replay, Index node, Index waiting)
{
    const Trace& trace = replay.evidence().trace;
    const Index device = trace.deviceOf(trace.commands[waiting]);
    for (int64_t steps = 0; node > 0 && steps < policy::kLongestSearch; ++steps) {
        const ReplayGraph::Node& earlier = replay.graph().nodes[--node];
        if (earlier.kind == ReplayGraph::Node::Run && trace.deviceOf(trace.commands[earlier.item]) == device)
            return earlier.item;
    }
    return waiting;
}

/// How long a command holds an edge up.
struct HoldUp {
    int64_t ns = 0;
    Index command = kNoIndex;
};

/// The command that runs for most of a span.
HoldUp longestRunIn(const Replay& replay, const TimeRange& span)
{
    HoldUp longest;
    const auto [first, end] = replay.graph().nodesIn({span.startNs - span.lengthNs(), span.endNs});
    const size_t count = std::min<size_t>(end - first, policy::kLongestSearch);
    for (const Node& node : std::span(replay.graph().nodes).subspan(end - count, count)) {
        if (node.kind != Node::Run)
            continue;
        const int64_t ns =
            span.within({node.recordedNs, replay.evidence().trace.commands[node.item].ns[End]}).lengthNs();
        if (ns > longest.ns)
            longest = {ns, node.item};
    }
    return longest;
}

HoldUp findHoldUp(const Replay& replay, const ReplayGraph::Edge& edge, Index to, const TimeRange& span)
{
    const Evidence& evidence = replay.evidence();
    const Trace& trace = evidence.trace;
    const Node& first = replay.graph().nodes[edge.from];
    const Node& last = replay.graph().nodes[to];
    if (last.kind == Node::Run) {
        // A command that starts late while its device runs others has waited for those.
        const int64_t busyNs = evidence.activityOf(trace.commands[last.item]).busyIn(span);
        return busyNs > 0 ? HoldUp{busyNs, runningBefore(replay, to, last.item)} : HoldUp();
    }
    if (edge.kind != ReplayGraph::Edge::Host) {
        if (first.kind == Node::Run && trace.commands[first.item].call == last.item && evidence.isStaged(first.item))
            return {span.lengthNs(), first.item};
        // A wait that goes on for long after its known work is waiting for what runs meanwhile.
        return edge.untracedNs > policy::kLateNs ? longestRunIn(replay, span) : HoldUp();
    }
    if (first.kind != Node::CallStart || !waitsForRoom(trace, trace.calls[first.item]))
        return {};
    const Call& call = trace.calls[first.item];
    const int64_t enqueuedNs = call.startNs + evidence.lags.of(trace.commands[call.command()]).warmEnqueueNs;
    return {span.within({enqueuedNs, call.endNs}).lengthNs(), runningBefore(replay, to, call.command())};
}

} // namespace

EdgeTimes splitEdge(const Replay& replay, const ReplayGraph::Edge& edge, Index to, const TimeRange& range)
{
    const Evidence& evidence = replay.evidence();
    const TimeRange whole{replay.graph().recordedEndOf(evidence.trace, edge.from), replay.graph().nodes[to].recordedNs};
    const TimeRange span = whole.within(range);
    EdgeTimes times;
    if (span.isEmpty())
        return times;
    // Recorded commands can run on into a pause, but nothing is known of the host there.
    const bool isChain = edge.kind == ReplayGraph::Edge::Chain;
    const int64_t knownNs = isChain ? evidence.unpausedNs(span) : evidence.trace.unpausedNs(span);

    times.pausedNs = span.lengthNs() - knownNs;
    times.tracingNs = whole.lengthNs() - std::max<int64_t>(edge.untracedNs, 0);
    if (span != whole)
        times.tracingNs = scaled(times.tracingNs, ratio(span.lengthNs(), whole.lengthNs()));
    times.tracingNs = std::clamp<int64_t>(times.tracingNs, 0, knownNs);
    times.ownNs = knownNs - times.tracingNs;
    if (edge.kind == ReplayGraph::Edge::Inside && evidence.trace.calls[replay.graph().nodes[to].item].isOpen) {
        // Nothing tells what a wait that never returned was waiting for.
        times.untimedNs = std::exchange(times.ownNs, 0);
    } else if (edge.kind != ReplayGraph::Edge::Host) {
        times.untimedNs = std::min(times.ownNs, evidence.mostUntimedIn(span));
        times.ownNs -= times.untimedNs;
    }
    if (times.ownNs > 0) {
        const HoldUp holdUp = findHoldUp(replay, edge, to, span);
        times.command = holdUp.command;
        times.commandNs = std::min(holdUp.ns, times.ownNs);
        times.ownNs -= times.commandNs;
    }
    return times;
}

Resource resourceOf(const Command& command)
{
    return command.kind() == CommandKind::Kernel ? Resource::Kernels : Resource::Transfers;
}

} // namespace gapline
