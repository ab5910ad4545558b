#include "model/analysis/replay_graph.h"

#include "model/analysis/hidden_waits.h"
#include "model/analysis/policy.h"
#include "model/base/large_array.h"

namespace gapline {
namespace {

using Node = ReplayGraph::Node;
using Edge = ReplayGraph::Edge;
using Usual = UsualLags::Lags;

class Builder {
public:
    Builder(ReplayGraph& graph, const Evidence& evidence)
        : m_graph(graph), m_evidence(evidence), m_trace(evidence.trace), m_hiddenWaits(evidence),
          m_threads(m_trace.threads.size()), m_processes(m_trace.processes.size()),
          m_lastRun(m_trace.devices.size(), kNoIndex)
    {
    }

    void run(const Job& job)
    {
        collectNodes();
        reserveLarge(m_graph.edges, m_graph.nodes.size() + m_graph.nodes.size() / 2 + m_trace.commands.size());
        for (m_node = 0; m_node < m_graph.nodes.size(); ++m_node) {
            job.step("Building the graph", m_node, m_graph.nodes.size());
            Node& node = m_graph.nodes[m_node];
            node.firstEdge = static_cast<Index>(m_graph.edges.size());
            node.kind == Node::Run ? connectRun(node) : connectCall(node);
            settle(node);
        }
    }

private:
    struct ThreadCursor {
        size_t call = 0;
        size_t span = 0;
    };
    struct ProcessState {
        Index lastNode = kNoIndex;
        Index lastWake = kNoIndex;       ///< The return of a wait.
        std::vector<Index> endedThreads; ///< Their last nodes, until another thread is taken to have joined them.
    };

    void collectNodes()
    {
        std::vector<Node>& nodes = m_graph.nodes;
        reserveLarge(nodes, m_trace.commands.size() + m_trace.calls.size() / 2);
        for (Index thread = 0; thread < m_trace.threads.size(); ++thread) {
            if (m_evidence.bystanders.hasThread(thread))
                continue;
            const std::span<const Index> calls = m_evidence.threads.callsOf(thread);
            for (const Index i : calls) {
                const Call& call = m_trace.calls[i];
                const CallRole role = m_trace.roleOf(call);
                if (call.hasCommand || call.blocks || role == CallRole::Flush || role == CallRole::CompleteUserEvent ||
                    i == calls.front())
                    nodes.push_back({call.startNs, i, 0, Node::CallStart});
                if (call.blocks || i == calls.back())
                    nodes.push_back({call.endNs, i, 0, Node::CallEnd});
            }
        }
        for (Index i = 0; i < m_trace.commands.size(); ++i) {
            if (m_trace.commands[i].isTimedWork() && !m_evidence.bystanders.hasQueue(m_trace.commands[i].queue))
                nodes.push_back({m_trace.commands[i].ns[Start], i, 0, Node::Run});
        }
        std::stable_sort(nodes.begin(), nodes.end(),
                         [](const Node& a, const Node& b) { return a.recordedNs < b.recordedNs; });
        m_graph.threadNodes.resize(m_trace.threads.size());
        m_graph.commandNodes.resize(m_trace.commands.size(), kNoIndex);
    }

    const Usual& usualFor(const Command& command) const { return m_evidence.lags.of(command); }

    /// The share of a command's usual launch and wake that profiling it accounts for.
    double profilingShare(const Command& command) const
    {
        const ProfilingCost* cost = profilingCostOf(m_trace, command);
        const Usual& usual = usualFor(command);
        return cost ? std::clamp(ratio(cost->roundTripNs, usual.launchNs + usual.wakeNs), 0.0, policy::kSaturatedShare)
                    : 0;
    }

    int64_t recordedEndOf(Index node) const { return m_graph.recordedEndOf(m_trace, node); }

    /// The latest node of the call's thread, if it lies at or before the call's start.
    Index nodeAt(Index call) const
    {
        const std::vector<Index>& nodes = m_graph.threadNodes[m_trace.calls[call].thread];
        const auto after = std::partition_point(nodes.begin(), nodes.end(), [&](Index node) {
            return m_graph.nodes[node].recordedNs <= m_trace.calls[call].startNs;
        });
        return after != nodes.begin() ? *(after - 1) : kNoIndex;
    }

    /// Until `settle`, an edge holds its usual lag, and in `untracedNs` what tracing adds to that.
    void addEdge(Index from, Edge::Kind kind, int64_t usualNs, int64_t tracingNs)
    {
        const std::span<const Edge> known = std::span(m_graph.edges).subspan(m_graph.nodes[m_node].firstEdge);
        // A second edge from one node does no harm, so a long wait list is not searched.
        const auto recent = known.last(std::min<size_t>(known.size(), policy::kManyRepeats));
        if (from != kNoIndex &&
            std::none_of(recent.begin(), recent.end(), [&](const Edge& e) { return e.from == from; }))
            m_graph.edges.push_back({usualNs, tracingNs, from, kind});
    }

    /// The edge that would usually come last gets the lag that was recorded, and no other may be later than that.
    void settle(const Node& node)
    {
        const std::span<Edge> edges = std::span(m_graph.edges).subspan(node.firstEdge);
        const auto binding = std::max_element(edges.begin(), edges.end(), [&](const Edge& a, const Edge& b) {
            return recordedEndOf(a.from) + a.lagNs < recordedEndOf(b.from) + b.lagNs;
        });
        for (Edge& edge : edges) {
            const int64_t slackNs = node.recordedNs - recordedEndOf(edge.from);
            edge.lagNs = &edge == &*binding ? slackNs : std::min(edge.lagNs, slackNs);
            // Profiling also stretches a command's own time, so between two the lag can become negative.
            const int64_t runNs = recordedEndOf(edge.from) - m_graph.nodes[edge.from].recordedNs;
            const int64_t leastNs = edge.kind == Edge::Chain ? -scaled(runNs, policy::kMostShare) : 0;
            // Where work has no times, nothing tells whether the run would have gone faster without tracing.
            const int64_t tracingNs = m_lacksTimes ? 0 : edge.untracedNs;
            edge.untracedNs = std::max(edge.lagNs - tracingNs, std::min(leastNs, edge.lagNs));
        }
    }

    /// What tracing cost a thread from its last node until this time.
    int64_t tracingUntil(Index thread, int64_t fromNs, int64_t toNs)
    {
        ThreadCursor& cursor = m_threads[thread];
        int64_t ns = 0;
        int64_t insideNs = 0;
        int64_t aroundNs = 0;
        int64_t betweenCallsNs = toNs - fromNs;
        const std::span<const Index> calls = m_evidence.threads.callsOf(thread);
        for (; cursor.call < calls.size() && m_trace.calls[calls[cursor.call]].endNs <= toNs; ++cursor.call) {
            const Call& call = m_trace.calls[calls[cursor.call]];
            const FixedCost fixed = fixedCostOf(m_trace, call);
            insideNs += std::min(fixed.insideNs, call.durationNs());
            aroundNs += fixed.aroundNs;
            betweenCallsNs -= call.durationNs();
            if (const auto* cost =
                    call.hasCommand ? profilingCostOf(m_trace, m_trace.commands[call.command()]) : nullptr)
                ns += std::clamp<int64_t>(cost->enqueueNs, 0, call.durationNs());
        }
        const std::span<const TimeRange> work = m_evidence.threads.tracerWorkOf(thread);
        for (; cursor.span < work.size() && work[cursor.span].startNs < toNs; ++cursor.span) {
            const int64_t spanNs = work[cursor.span].within({fromNs, toNs}).lengthNs();
            ns += spanNs;
            betweenCallsNs -= spanNs;
            if (work[cursor.span].endNs > toNs)
                break;
        }
        // The costs are estimates. On a fast machine they can exceed the time that there was, and would eat the calls'.
        const int64_t fixedNs = insideNs + std::min(aroundNs, std::max<int64_t>(betweenCallsNs, 0));
        addTo(m_graph.fixedCostNs, fixedNs);
        return ns + fixedNs;
    }

    void connectWait(const Node& node, Index entry)
    {
        const Call& call = m_trace.calls[node.item];
        const int64_t tracingNs = tracingUntil(call.thread, call.startNs, call.endNs);
        const auto addWork = [&](const Readiness& work) {
            if (work.command != kNoIndex) {
                const Command& command = m_trace.commands[work.command];
                const int64_t wakeNs = usualFor(command).wakeNs;
                // A driver can return from a blocking write before it has run.
                if (work.ns <= call.endNs + wakeNs + policy::kClockSlackNs)
                    addEdge(m_graph.commandNodes[work.command], Edge::Wake, wakeNs,
                            scaled(wakeNs, profilingShare(command)));
            } else if (work.userEvent != kNoIndex) {
                addEdge(nodeAt(work.userEvent), Edge::Wake, 0, 0);
            }
        };
        const Readiness work = m_evidence.dependencies.workOf(node.item);
        const int64_t leastNs =
            call.hasCommand ? usualFor(m_trace.commands[call.command()]).enqueueNs : policy::kIdleWaitNs;
        addEdge(entry, Edge::Inside, work.isKnown ? leastNs : call.durationNs(), tracingNs);
        addWork(work);
        // Work without times has no node. It cannot move ahead of the work that it followed.
        const Index queue = work.isKnown ? kNoIndex : m_evidence.dependencies.queueOf(call);
        const Index earlier = queue != kNoIndex ? m_lastRun[m_trace.queues[queue].device] : kNoIndex;
        if (earlier != kNoIndex && recordedEndOf(earlier) <= call.startNs)
            addEdge(earlier, Edge::Inside, call.durationNs(), tracingNs);
        for (const Wait& wait : call.hasCommand ? std::span<const Wait>() : m_trace.waitsOf(node.item))
            addWork(m_evidence.dependencies.completionOfEvent(wait.event));
    }

    /// Whether the thread of this wait went quiet after it, for long enough to have handed the work to another.
    bool handsOver(Index wake, const TimeRange& idle) const
    {
        const Node& node = m_graph.nodes[wake];
        const std::span<const Index> later = m_evidence.threads.callsFrom(m_trace.calls[node.item].thread, idle.endNs);
        const bool isThreadsLatest = m_graph.threadNodes[m_trace.calls[node.item].thread].back() == wake;
        const bool staysQuiet =
            later.empty() || !policy::isLittle(m_trace.calls[later[0]].startNs - idle.endNs, idle.lengthNs());
        return endsJustAfter(idle, node.recordedNs) && isThreadsLatest && staysQuiet;
    }

    /// Returns whether the thread was waiting, with no call that says so, for a command or for another thread.
    bool connectHiddenWait(const Node& node, Index previous, const ProcessState& process, int64_t tracingNs)
    {
        const TimeRange idle{recordedEndOf(previous), node.recordedNs};
        const HiddenWaits::Found wait = m_hiddenWaits.in(m_trace.calls[node.item].thread, idle);
        Index awaited = kNoIndex;
        if (wait.command != kNoIndex)
            awaited = m_graph.commandNodes[wait.command];
        else if (process.lastWake != kNoIndex && handsOver(process.lastWake, idle))
            awaited = process.lastWake;
        if (awaited == kNoIndex)
            return false;
        addEdge(awaited, Edge::Host, node.recordedNs - recordedEndOf(awaited), 0);
        addEdge(previous, Edge::Host, wait.ownNs, tracingNs);
        return true;
    }

    /// Locks and joins are not traced. A thread is taken to start from what ran last, and to have joined those that
    /// made their last call while it made none.
    void connectCall(const Node& node)
    {
        const Call& call = m_trace.calls[node.item];
        std::vector<Index>& own = m_graph.threadNodes[call.thread];
        const Index processIndex = m_trace.threads[call.thread].process;
        ProcessState& process = m_processes[processIndex];
        const auto follow = [&](Index from, int64_t tracingNs) {
            if (from != kNoIndex)
                addEdge(from, Edge::Host, node.recordedNs - recordedEndOf(from), tracingNs);
        };
        if (own.empty()) {
            follow(process.lastNode != kNoIndex || m_trace.processes[processIndex].rank ? process.lastNode
                                                                                        : m_lastEndedThread,
                   0);
        } else if (node.kind == Node::CallEnd && call.blocks) {
            connectWait(node, own.back());
            process.lastWake = m_node;
        } else {
            const int64_t sinceNs = recordedEndOf(own.back());
            const int64_t tracingNs = tracingUntil(call.thread, sinceNs, node.recordedNs);
            const int64_t lastEndNs =
                process.endedThreads.empty() ? kNoTime : recordedEndOf(process.endedThreads.back());
            const bool joins = lastEndNs > sinceNs && node.recordedNs - lastEndNs < lastEndNs - sinceNs;
            if (joins || !connectHiddenWait(node, own.back(), process, tracingNs))
                addEdge(own.back(), Edge::Host, node.recordedNs - (joins ? lastEndNs : sinceNs), tracingNs);
            for (const Index ended : joins ? process.endedThreads : std::vector<Index>())
                addEdge(ended, Edge::Host, node.recordedNs - lastEndNs, 0);
            if (joins)
                process.endedThreads.clear();
        }
        own.push_back(process.lastNode = m_node);
        if (node.kind == Node::CallEnd && node.item == m_evidence.threads.callsOf(call.thread).back())
            process.endedThreads.push_back(m_lastEndedThread = m_node);
    }

    /// From the end of the work before a command to its start, as it would be recorded if the command were waiting.
    int64_t chainLagOf(const Command& command) const
    {
        const Usual& usual = usualFor(command);
        if (usual.hasSeenChain)
            return usual.chainNs;
        if (const ProfilingCost* cost = profilingCostOf(m_trace, command))
            return cost->bareGapNs + std::max<int64_t>(cost->streamNs, 0);
        const std::optional<ProfilingCost>& ofKernels = m_trace.devices[m_trace.deviceOf(command)].profilingCosts[0];
        return ofKernels ? std::max<int64_t>(ofKernels->bareGapNs, 0) : usual.chainNs;
    }

    void connectRun(const Node& node)
    {
        const Command& command = m_trace.commands[node.item];
        const Usual& usual = usualFor(command);
        const Readiness& ready = m_evidence.dependencies.readinessOf(node.item);
        const int64_t launchCostNs = scaled(usual.launchNs, profilingShare(command));
        if (command.call != kNoIndex) {
            addEdge(nodeAt(command.call), Edge::Launch, usual.launchNs, launchCostNs);
            const Call& call = m_trace.calls[command.call];
            if (!call.blocks && command.ns[Submit] > std::max(call.endNs, ready.ns) + policy::kLongestEnqueueNs) {
                if (const Index flush = m_evidence.dependencies.flushOf(node.item, command.ns[Submit]);
                    flush != kNoIndex)
                    addEdge(nodeAt(flush), Edge::Flush, usual.launchNs, launchCostNs);
            }
        }

        const ProfilingCost* cost = profilingCostOf(m_trace, command);
        const int64_t chainCostNs = cost ? std::max<int64_t>(cost->streamNs, 0) : 0;
        const int64_t chainNs = chainLagOf(command);
        const auto addWork = [&](const Readiness& work) {
            if (work.command != kNoIndex)
                addEdge(m_graph.commandNodes[work.command], Edge::Chain, chainNs, chainCostNs);
            else if (work.userEvent != kNoIndex)
                addEdge(nodeAt(work.userEvent), Edge::Launch, usual.launchNs, launchCostNs);
        };
        addWork(ready);
        for (const Index prerequisite : m_evidence.dependencies.prerequisitesOf(node.item))
            addWork(m_evidence.dependencies.completionOf(prerequisite));
        addWork(m_evidence.dependencies.otherEventsOf(command.call));

        // Commands that took turns on a device go on doing so, whichever queues they are from.
        Index& last = m_lastRun[m_trace.deviceOf(command)];
        if (last != kNoIndex && recordedEndOf(last) <= node.recordedNs)
            addEdge(last, Edge::Chain, chainNs, chainCostNs);
        if (last == kNoIndex || recordedEndOf(last) < command.overNs())
            last = m_node;
        m_graph.commandNodes[node.item] = m_node;
    }

    ReplayGraph& m_graph;
    const Evidence& m_evidence;
    const Trace& m_trace;
    HiddenWaits m_hiddenWaits;
    std::vector<ThreadCursor> m_threads;
    std::vector<ProcessState> m_processes;
    std::vector<Index> m_lastRun;
    bool m_lacksTimes = m_evidence.lacksTimes();
    Index m_lastEndedThread = kNoIndex;
    Index m_node = 0;
};

} // namespace

ReplayGraph::ReplayGraph(const Evidence& evidence, const Job& job)
{
    Builder(*this, evidence).run(job);
}

std::vector<Index> ReplayGraph::nodesOf(const Trace& trace, const ServiceRequest& request) const
{
    const std::vector<Index>& own = threadNodes[request.thread];
    const int64_t endNs = trace.calls[request.lastCall].endNs;
    // The end of the request before can fall on this one's start.
    auto node = std::ranges::partition_point(
        own, [&](Index i) { return trace.calls[nodes[i].item].startNs < request.range.startNs; });
    std::vector<Index> found;
    for (; node != own.end() && trace.calls[nodes[*node].item].endNs <= endNs; ++node) {
        found.push_back(*node);
        const Index command =
            nodes[*node].kind == Node::CallStart ? trace.calls[nodes[*node].item].command() : kNoIndex;
        if (command != kNoIndex && commandNodes[command] != kNoIndex)
            found.push_back(commandNodes[command]);
    }
    return found;
}

ReplayGraph::NodeRange ReplayGraph::nodesIn(const TimeRange& range) const
{
    const auto firstFrom = [&](int64_t ns) {
        return static_cast<Index>(std::ranges::lower_bound(nodes, ns, {}, &Node::recordedNs) - nodes.begin());
    };
    return {firstFrom(range.startNs), firstFrom(std::max(range.startNs, range.endNs))};
}

} // namespace gapline
