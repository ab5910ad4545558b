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

/// Moves from `ownNs` to `commandNs` what a command holds the edge up for.
void findHoldUp(const Replay& replay, const ReplayGraph::Edge& edge, Index to, const TimeRange& span, EdgeTimes& times)
{
    const Evidence& evidence = replay.evidence();
    const Trace& trace = evidence.trace;
    const Node& first = replay.graph().nodes[edge.from];
    const Node& last = replay.graph().nodes[to];
    int64_t heldNs = 0;
    if (last.kind == Node::Run) {
        // A command that starts late while its device runs others has waited for those.
        heldNs = evidence.activityOf(trace.commands[last.item]).busyIn(span);
        if (heldNs > 0)
            times.command = runningBefore(replay, to, last.item);
    } else if (edge.kind == ReplayGraph::Edge::Wake && first.kind == Node::Run) {
        // A driver copies large data through a staging area, outside the command's own times.
        const Command& command = trace.commands[first.item];
        if (command.call == last.item && command.bytes > policy::kSmallBytes) {
            heldNs = times.ownNs;
            times.command = first.item;
        }
    } else if (edge.kind == ReplayGraph::Edge::Host && first.kind == Node::CallStart) {
        const Call& call = trace.calls[first.item];
        if (waitsForRoom(trace, call)) {
            const int64_t enqueuedNs = call.startNs + evidence.lags.of(trace.commands[call.command()]).warmEnqueueNs;
            heldNs = span.within({enqueuedNs, call.endNs}).lengthNs();
            times.command = runningBefore(replay, to, call.command());
        }
    }
    times.commandNs = std::min(heldNs, times.ownNs);
    times.ownNs -= times.commandNs;
}

} // namespace

EdgeTimes splitEdge(const Replay& replay, const ReplayGraph::Edge& edge, Index to, const TimeRange& range)
{
    const Evidence& evidence = replay.evidence();
    const TimeRange whole{replay.graph().recordedEndOf(evidence.trace, edge.from), replay.graph().nodes[to].recordedNs};
    const TimeRange span = whole.within(range);
    if (span.isEmpty())
        return {};
    // Recorded commands can run on into a pause, but nothing is known of the host there.
    const bool isChain = edge.kind == ReplayGraph::Edge::Chain;
    const int64_t knownNs = isChain ? evidence.unpausedNs(span) : evidence.trace.unpausedNs(span);

    EdgeTimes times{.pausedNs = span.lengthNs() - knownNs};
    times.tracingNs = whole.lengthNs() - std::max<int64_t>(edge.untracedNs, 0);
    if (span != whole)
        times.tracingNs = scaled(times.tracingNs, ratio(span.lengthNs(), whole.lengthNs()));
    times.tracingNs = std::clamp<int64_t>(times.tracingNs, 0, knownNs);
    times.ownNs = knownNs - times.tracingNs;
    if (edge.kind != ReplayGraph::Edge::Host) {
        times.untimedNs = std::min(times.ownNs, evidence.mostUntimedIn(span));
        times.ownNs -= times.untimedNs;
    }
    if (times.ownNs > 0)
        findHoldUp(replay, edge, to, span, times);
    return times;
}

Resource resourceOf(const Command& command)
{
    return command.kind() == CommandKind::Kernel ? Resource::Kernels : Resource::Transfers;
}

} // namespace gapline
