#include "model/analysis/replay.h"

#include "model/base/statistics.h"

namespace gapline {

using Node = ReplayGraph::Node;
using Edge = ReplayGraph::Edge;

/// What a fix does to one node and the edges that lead to it.
struct Replay::Change {
    int64_t soonerNs = 0;
    int64_t shorterNs = 0;
    bool isGone = false;
    bool isUnblocked = false;
    bool isFlushed = false;
};

Replay::Replay(const Evidence& evidence, const Job& job) : m_evidence(evidence), m_graph(evidence, job), m_job(job)
{
    m_untracedNs = play(&Edge::untracedNs, {});
}

const ReplayGraph::Usual& Replay::usualFor(const Command& command) const
{
    return m_graph.usualFor(m_evidence.trace, command);
}

std::vector<int64_t> Replay::play(int64_t Edge::*lag, const Changes& changes) const
{
    std::vector<int64_t> timesNs(m_graph.nodes.size());
    const Change none;
    m_job.throwIfStopped();
    for (Index i = 0; i < timesNs.size(); ++i) {
        const Node& node = m_graph.nodes[i];
        const Change& change = changes.empty() ? none : changes[i];
        const Command* command = node.kind == Node::Run ? &m_evidence.trace.commands[node.item] : nullptr;
        int64_t ns = kNoTime;
        for (const Edge& edge : m_graph.edgesOf(i)) {
            if ((edge.kind == Edge::Wake && change.isUnblocked) || (edge.kind == Edge::Flush && change.isFlushed))
                continue;
            int64_t lagNs = edge.*lag;
            if (edge.kind == Edge::Launch && change.isFlushed)
                lagNs = std::min(lagNs, command->ns[Start] - command->ns[Submit]);
            if (edge.kind != Edge::Wake)
                lagNs = change.isGone ? 0 : std::max(lagNs - change.soonerNs, std::min<int64_t>(lagNs, 0));
            ns = std::max(ns, timesNs[edge.from] + lagNs);
        }
        // The limit only matters for a damaged file, whose commands can all be years long.
        ns = std::clamp(ns == kNoTime ? node.recordedNs : ns, TimeRange().startNs, TimeRange().endNs);
        timesNs[i] = ns + (command && !change.isGone ? std::max<int64_t>(0, command->runNs() - change.shorterNs) : 0);
        // No fix can claim time that was not measured.
        timesNs[i] += command ? command->untimedNs : 0;
    }
    return timesNs;
}

int64_t Replay::lengthOf(const std::vector<int64_t>& timesNs) const
{
    return timesNs.empty() ? 0 : *std::max_element(timesNs.begin(), timesNs.end()) - m_graph.nodes[0].recordedNs;
}

int64_t Replay::recordedNs() const
{
    return lengthOf(play(&Edge::lagNs, {}));
}

Index Replay::nodeAfter(Index thread, int64_t ns) const
{
    const std::vector<Index>& nodes = m_graph.threadNodes[thread];
    const auto found = std::partition_point(nodes.begin(), nodes.end(),
                                            [&](Index node) { return m_graph.nodes[node].recordedNs <= ns; });
    return found != nodes.end() ? *found : kNoIndex;
}

/// Its work has no node, so its time would pass for a saving.
bool Replay::waitsForUntimed(Index index) const
{
    const Call& call = m_evidence.trace.calls[index];
    return !m_evidence.dependencies.workOf(index).isKnown && m_evidence.mostUntimedIn({call.startNs, call.endNs}) > 0;
}

void Replay::apply(const Fix::Edit& edit, Changes& changes) const
{
    const Trace& trace = m_evidence.trace;
    Change ignored;
    const auto at = [&](Index node) -> Change& { return node != kNoIndex ? changes[node] : ignored; };
    if (edit.kind == Fix::Hasten || edit.kind == Fix::Flush || edit.kind == Fix::SpeedUp) {
        Change& change = at(m_graph.commandNodes[edit.item]);
        change.isFlushed |= edit.kind == Fix::Flush && trace.commands[edit.item].has(Submit);
        addTo(edit.kind == Fix::Hasten ? change.soonerNs : change.shorterNs, edit.ns);
        return;
    }

    const Call& call = trace.calls[edit.item];
    Change& change = at(nodeAfter(call.thread, edit.kind == Fix::ShortenAfter ? call.endNs : call.startNs));
    if (edit.kind == Fix::Shorten || edit.kind == Fix::ShortenAfter) {
        addTo(change.soonerNs, edit.ns);
    } else if (call.blocks && waitsForUntimed(edit.item)) {
        return;
    } else if (call.blocks && call.durationNs() > 0) {
        change.isUnblocked = true;
        change.isGone |= edit.kind == Fix::Remove;
    } else if (edit.kind == Fix::Remove) {
        // What tracing added to the call is out of the graph already.
        const ProfilingCost* cost = call.hasCommand ? profilingCostOf(trace, trace.commands[call.command()]) : nullptr;
        addTo(change.soonerNs, std::max<int64_t>(0, call.durationNs() - trace.clockReadNs -
                                                        (cost ? std::max<int64_t>(cost->enqueueNs, 0) : 0)));
    }
    if (edit.kind == Fix::Remove && call.hasCommand)
        at(m_graph.commandNodes[call.command()]).isGone = true;
}

int64_t Replay::savingOf(const Fix& fix) const
{
    Changes changes(m_graph.nodes.size());
    for (const Fix::Edit& edit : fix.m_edits)
        apply(edit, changes);
    return std::max<int64_t>(0, untracedNs() - lengthOf(play(&Edge::untracedNs, changes)));
}

std::pair<Index, Index> Replay::nodesIn(const TimeRange& range) const
{
    const auto from = [&](int64_t ns) {
        return static_cast<Index>(std::partition_point(m_graph.nodes.begin(), m_graph.nodes.end(),
                                                       [&](const Node& node) { return node.recordedNs < ns; }) -
                                  m_graph.nodes.begin());
    };
    return {from(range.startNs), from(std::max(range.startNs, range.endNs))};
}

Index Replay::lastRunOf(std::pair<Index, Index> nodes) const
{
    Index last = kNoIndex;
    for (Index i = nodes.first; i < nodes.second; ++i)
        last =
            m_graph.nodes[i].kind == Node::Run && (last == kNoIndex || m_untracedNs[i] > m_untracedNs[last]) ? i : last;
    return last;
}

int64_t Replay::delayIn(const TimeRange& range) const
{
    const auto [first, end] = nodesIn(range);
    const auto delayAt = [&](Index i) {
        const Node& node = m_graph.nodes[i];
        return (node.kind == Node::Run ? m_evidence.trace.commands[node.item].overNs() : node.recordedNs) -
               m_untracedNs[i];
    };
    return first == end ? 0 : std::clamp<int64_t>(delayAt(end - 1) - delayAt(first), 0, range.lengthNs());
}

/// A driver holds an enqueue back while its queue is full. That is a wait for the device, and not the host's work.
static bool waitsForRoom(const Trace& trace, const Call& call)
{
    constexpr int64_t kLeastDepth = 32;
    if (!call.hasCommand || call.blocks || call.durationNs() <= kLongestEnqueueNs)
        return false;
    const Command& command = trace.commands[call.command()];
    return command.has(Start) && (command.ns[Start] - call.endNs) / kLeastDepth > call.durationNs();
}

Replay::Split Replay::split(const Edge& edge, const Node& to, const TimeRange& range) const
{
    // A driver copies large data through a staging area, outside the command's own times.
    constexpr int64_t kStagedBytes = 64 << 10;
    const Trace& trace = m_evidence.trace;
    const Node& from = m_graph.nodes[edge.from];
    const Command* before = from.kind == Node::Run ? &trace.commands[from.item] : nullptr;
    const TimeRange recorded = TimeRange{before ? before->overNs() : from.recordedNs, to.recordedNs}.within(range);
    // Recorded commands can run on into a pause, but nothing is known of the host there.
    const int64_t knownNs = edge.kind == Edge::Chain ? m_evidence.unpausedNs(recorded) : trace.unpausedNs(recorded);
    int64_t lagNs = std::clamp<int64_t>(edge.untracedNs, 0, knownNs);
    Split parts;
    if (edge.kind != Edge::Host && lagNs > 0)
        parts.untimedNs = std::min(lagNs, m_evidence.mostUntimedIn(recorded));
    lagNs -= parts.untimedNs;
    const auto give = [&](Resource resource, int64_t ns) {
        parts.ns[static_cast<size_t>(resource)] += ns;
        lagNs -= ns;
    };
    // A command that starts late while its device runs others has waited for those.
    if (to.kind == Node::Run && lagNs > 0) {
        const DeviceActivity& activity = m_evidence.activityOf(trace.commands[to.item]);
        const Readiness& ready = m_evidence.dependencies.readinessOf(to.item);
        const bool areKernels = ready.command != kNoIndex && ready.ns > recorded.startNs
                                    ? trace.commands[ready.command].kind() == CommandKind::Kernel
                                    : activity.kernelNs >= activity.transferNs;
        give(areKernels ? Resource::Kernels : Resource::Transfers, std::min(lagNs, activity.busyIn(recorded)));
    }
    if (edge.kind == Edge::Host && from.kind == Node::CallStart) {
        if (const Call& call = trace.calls[from.item]; waitsForRoom(trace, call)) {
            const DeviceActivity& activity = m_evidence.activityOf(trace.commands[call.command()]);
            give(activity.kernelNs >= activity.transferNs ? Resource::Kernels : Resource::Transfers,
                 std::min(lagNs, TimeRange{call.startNs + kLongestEnqueueNs / 5, call.endNs}.within(range).lengthNs()));
        }
    }
    const bool isStaging =
        edge.kind == Edge::Wake && before && before->bytes >= kStagedBytes && before->call == to.item;
    give(isStaging ? Resource::Transfers : edge.kind == Edge::Host ? Resource::Host : Resource::Waits, lagNs);
    return parts;
}

int64_t Replay::gainIfFree(Resource resource, const TimeRange& range) const
{
    m_job.throwIfStopped();
    const auto [first, end] = nodesIn(range);
    std::vector<int64_t> timesNs(end - first);
    int64_t beforeNs = kNoTime;
    int64_t afterNs = kNoTime;
    for (Index i = first; i < end; ++i) {
        const Node& node = m_graph.nodes[i];
        const Command* command = node.kind == Node::Run ? &m_evidence.trace.commands[node.item] : nullptr;
        int64_t ns = kNoTime;
        for (const Edge& edge : m_graph.edgesOf(i)) {
            const bool canGain = edge.kind == Edge::Host ? resource != Resource::Waits : resource != Resource::Host;
            const int64_t freeNs = canGain ? split(edge, node, range).ns[static_cast<size_t>(resource)] : 0;
            ns = std::max(ns, (edge.from < first ? m_untracedNs[edge.from] : timesNs[edge.from - first]) +
                                  edge.untracedNs - freeNs);
        }
        ns = std::clamp(ns == kNoTime ? node.recordedNs : ns, TimeRange().startNs, TimeRange().endNs);
        if (command) {
            const bool isFree =
                resource == (command->kind() == CommandKind::Kernel ? Resource::Kernels : Resource::Transfers);
            // What timing adds to a command's own time is taken out of the lags around it already.
            const ProfilingCost* cost = profilingCostOf(m_evidence.trace, *command);
            const int64_t keptNs = std::max({int64_t{0}, command->ns[End] - range.endNs, cost ? -cost->bareGapNs : 0});
            ns += isFree ? std::min(keptNs, command->runNs()) : command->runNs();
            ns += command->untimedNs;
            beforeNs = std::max(beforeNs, m_untracedNs[i]);
            afterNs = std::max(afterNs, ns);
        }
        timesNs[i - first] = ns;
    }
    return std::max<int64_t>(0, beforeNs - afterNs);
}

CriticalPath Replay::criticalPath(const TimeRange& range, const PathVisitor& visit) const
{
    const Trace& trace = m_evidence.trace;
    const auto [first, end] = nodesIn(range);
    CriticalPath path{.commands = std::vector<bool>(trace.commands.size())};
    const std::array sums{&path.hostNs, &path.kernelNs, &path.transferNs, &path.waitNs};
    Edge::Kind leaving = Edge::Chain;
    for (Index at = lastRunOf({first, end}); at != kNoIndex && at >= first;) {
        const Node& node = m_graph.nodes[at];
        if (visit)
            visit(node, leaving);
        const Command* command = node.kind == Node::Run ? &trace.commands[node.item] : nullptr;
        int64_t& ownNs = command && command->kind() == CommandKind::Kernel ? path.kernelNs : path.transferNs;
        if (command) {
            path.commands[node.item] = true;
            addTo(ownNs, std::min(command->runNs(), range.endNs - node.recordedNs));
            addTo(path.untimedNs, range.within({command->ns[End], command->overNs()}).lengthNs());
        }
        const std::span<const Edge> edges = m_graph.edgesOf(at);
        const auto edge = std::max_element(edges.begin(), edges.end(), [&](const Edge& a, const Edge& b) {
            return m_untracedNs[a.from] + a.untracedNs < m_untracedNs[b.from] + b.untracedNs;
        });
        if (edge == edges.end())
            break;
        const Split parts = split(*edge, node, range);
        addTo(path.untimedNs, parts.untimedNs);
        for (size_t i = 0; i < sums.size(); ++i)
            addTo(*sums[i], parts.ns[i]);
        addTo(ownNs, std::min<int64_t>(edge->untracedNs, 0));
        leaving = edge->kind;
        at = edge->from;
    }
    for (int64_t* sum : sums)
        *sum = std::max<int64_t>(*sum, 0);
    return path;
}

} // namespace gapline
