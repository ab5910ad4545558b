#include "model/analysis/replay.h"

#include "model/base/large_array.h"
#include "model/base/search.h"
#include "model/base/statistics.h"

namespace gapline {

using Node = ReplayGraph::Node;
using Edge = ReplayGraph::Edge;

/// What edits do to one node and the edges that lead to it.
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

std::vector<int64_t> Replay::play(int64_t Edge::*lag, const Changes& changes) const
{
    std::vector<int64_t> timesNs;
    reserveLarge(timesNs, m_graph.nodes.size());
    timesNs.resize(m_graph.nodes.size());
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
    static thread_local size_t hint = 0;
    const auto found =
        partitionPointNear(nodes, hint, [&](Index node) { return m_graph.nodes[node].recordedNs <= ns; });
    return found != nodes.end() ? *found : kNoIndex;
}

/// Its work has no node, so its time would pass for a saving.
bool Replay::waitsForUntimed(Index index) const
{
    const Call& call = m_evidence.trace.calls[index];
    return !m_evidence.dependencies.workOf(index).isKnown && m_evidence.mostUntimedIn({call.startNs, call.endNs}) > 0;
}

void Replay::applyToCommand(const Edit& edit, Changes& changes) const
{
    const Index node = m_graph.commandNodes[edit.item];
    if (node == kNoIndex)
        return;
    Change& change = changes[node];
    if (edit.kind == Edit::Flush)
        change.isFlushed = m_evidence.trace.commands[edit.item].has(Submit);
    else if (edit.kind == Edit::Hasten)
        addTo(change.soonerNs, edit.ns);
    else
        addTo(change.shorterNs, edit.ns);
}

void Replay::applyToCall(const Edit& edit, Changes& changes) const
{
    const Trace& trace = m_evidence.trace;
    const Call& call = trace.calls[edit.item];
    const bool isAfterCall = edit.kind == Edit::ShortenCode || edit.kind == Edit::ShortenSleep;
    const Index node = nodeAfter(call.thread, isAfterCall ? call.endNs : call.startNs);
    Change ignored;
    Change& change = node != kNoIndex ? changes[node] : ignored;
    if (isAfterCall || edit.kind == Edit::Shorten)
        return addTo(change.soonerNs, edit.ns);
    if (call.blocks && waitsForUntimed(edit.item))
        return;

    const bool isRemoved = edit.kind == Edit::Remove;
    if (call.blocks && call.durationNs() > 0) {
        change.isUnblocked = true;
        change.isGone |= isRemoved;
    } else if (isRemoved) {
        addTo(change.soonerNs, untracedNsOf(trace, call));
    }
    if (isRemoved && call.hasCommand && m_graph.commandNodes[call.command()] != kNoIndex)
        changes[m_graph.commandNodes[call.command()]].isGone = true;
}

int64_t Replay::savingOf(const Edits& edits) const
{
    Changes changes;
    reserveLarge(changes, m_graph.nodes.size());
    changes.resize(m_graph.nodes.size());
    for (const Edit& edit : edits.all()) {
        if (edit.kind >= Edit::Hasten)
            applyToCommand(edit, changes);
        else
            applyToCall(edit, changes);
    }
    return std::max<int64_t>(0, untracedNs() - lengthOf(play(&Edge::untracedNs, changes)));
}

} // namespace gapline
