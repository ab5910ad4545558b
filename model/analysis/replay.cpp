// The graph has thread order, queue order, wait lists and waits. Played as recorded, it gives the recorded duration. A
// saving is the difference between playing it with and without some edits, both without the cost of tracing.
//
// Locks between threads and MPI are not traced, so the graph lacks them. Nor does it model how the host and the kernels
// of a CPU device compete for cores. An enqueue on PoCL is far slower when it has to wake a worker. How often that
// happens changes from run to run and with tracing, and a prediction knows only its own trace.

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
    bool isPaced = false; ///< It waits for work, so it gains nothing from what its thread did before.
};

Replay::Replay(const Evidence& evidence, const Job& job) : m_evidence(evidence), m_graph(evidence, job), m_job(job)
{
    m_untracedNs = play(&Edge::untracedNs, {});
    const Service& service = evidence.service;
    for (const ServiceRequest& round : service.isEmpty() ? service.fedRounds : service.requests) {
        if (std::vector<Index> nodes = m_graph.nodesOf(evidence.trace, round); !nodes.empty())
            m_pacedNodes.push_back(std::move(nodes));
    }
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
            lagNs = change.isGone ? 0 : std::max(lagNs - change.soonerNs, std::min<int64_t>(lagNs, 0));
            ns = std::max(ns, (change.isPaced ? m_untracedNs : timesNs)[edge.from] + lagNs);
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
    // With a faster producer, the round starts as soon as it can.
    if (edit.kind == Edit::ShortenSleep && m_evidence.service.isEmpty())
        change.isPaced = false;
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

std::vector<int64_t> Replay::playWith(const Edits& edits) const
{
    Changes changes;
    reserveLarge(changes, m_graph.nodes.size());
    changes.resize(m_graph.nodes.size());
    for (size_t i = 1; i < m_pacedNodes.size(); ++i)
        changes[m_pacedNodes[i].front()].isPaced = true;
    for (const Edit& edit : edits.all()) {
        if (edit.isOfCommand())
            applyToCommand(edit, changes);
        else
            applyToCall(edit, changes);
    }
    return play(&Edge::untracedNs, changes);
}

int64_t Replay::startGainOf(const std::vector<int64_t>& timesNs) const
{
    if (m_pacedNodes.empty())
        return 0;
    const Index first = m_pacedNodes.front().front();
    return std::max<int64_t>(0, m_untracedNs[first] - timesNs[first]);
}

int64_t Replay::runGainOf(const std::vector<int64_t>& timesNs) const
{
    // The arrival of work is taken to begin when the program is ready for it.
    return std::max(startGainOf(timesNs), untracedNs() - lengthOf(timesNs));
}

int64_t Replay::runSavingOf(const Edits& edits) const
{
    return runGainOf(playWith(edits));
}

int64_t Replay::savingOf(const Edits& edits) const
{
    const std::vector<int64_t> timesNs = playWith(edits);
    if (m_evidence.service.isEmpty())
        return runGainOf(timesNs);
    int64_t sumNs = 0;
    int64_t gainNs = 0;
    for (const std::vector<Index>& nodes : m_pacedNodes) {
        const auto endIn = [&](const std::vector<int64_t>& ns) {
            return ns[std::ranges::max(nodes, {}, [&](Index node) { return ns[node]; })];
        };
        gainNs = endIn(m_untracedNs) - endIn(timesNs);
        sumNs += gainNs;
    }
    // The first request's gain has that of the start-up in it, and the run's has the last request's.
    const int64_t tailGainNs = runGainOf(timesNs) - std::max(gainNs, startGainOf(timesNs));
    return std::max<int64_t>(0, sumNs + std::max<int64_t>(0, tailGainNs));
}

} // namespace gapline
