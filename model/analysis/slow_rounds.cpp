#include "model/analysis/slow_rounds.h"

#include "model/analysis/host_moments.h"
#include "model/analysis/policy.h"

#include <map>

namespace gapline {
namespace {

using Amount = RoundDifference::Amount;

/// What one round spent its time on: all of its commands, and the rest of its critical path.
class RoundCosts {
public:
    using Key = std::pair<Ledger::Key, bool>; ///< With whether it is another request's.
    using Line = std::pair<Index, bool>;      ///< The site of samples, with whether they are asleep.

    RoundCosts(const Replay& replay, const Part& part, const Round& round)
        : m_trace(replay.evidence().trace), m_threads(replay.evidence().threads)
    {
        const auto visit = [this](const PathPiece& piece) { addPiece(piece); };
        if (part.hasRequests) {
            const ServiceRequest& request = replay.evidence().service.requests[static_cast<size_t>(round.number - 1)];
            m_thread = m_server = request.thread;
            addCommands(replay.graph(), round.range);
            forEachPieceOfRequest(replay, request, round.range, visit);
        } else {
            addCommands(replay.graph(), round.range);
            forEachPiece(replay, round.range, visit);
        }
        if (m_thread != kNoIndex)
            times = timesIn(m_trace, m_thread, round.range);
        for (Index thread = 0; thread < m_trace.threads.size(); ++thread) {
            if (m_server == kNoIndex || thread == m_server)
                addCalls(m_threads.callsFrom(thread, round.range.startNs), round.range);
        }
    }

    static Key keyOf(const Trace& trace, const Command& command)
    {
        const PathCause cause = command.kind() == CommandKind::Kernel ? PathCause::Kernel : PathCause::Transfer;
        return {{cause, trace.siteOf(command), command.name}, false};
    }

    std::map<Key, Amount> amounts;
    std::map<Key, bool> isEstimated;
    std::map<Key, int64_t> callNsOnPath;
    std::map<Index, int64_t> hostNsBySite;
    std::map<Line, HostPlace> places;
    int64_t hostSampleCount = 0;
    HostTimes times;

private:
    bool isOthers(const Command& command) const
    {
        return m_server != kNoIndex && command.call != kNoIndex && m_trace.calls[command.call].thread != m_server;
    }

    void add(const Key& key, Index item, int64_t ns)
    {
        Amount& amount = amounts[key];
        addTo(amount.ns, ns);
        Tally& tally = m_tallies[key];
        amount.count += std::exchange(tally.last, item) != item;
        if (ns > tally.longestNs) {
            tally.longestNs = ns;
            amount.longest = item;
        }
    }

    /// A command counts whether or not the path passes through it. On a CPU device the path can pass through the
    /// enqueue instead, while the kernel holds that thread's core.
    void addCommands(const ReplayGraph& graph, const TimeRange& range)
    {
        const auto [first, end] = graph.nodesIn(range);
        for (const ReplayGraph::Node& node : std::span(graph.nodes).subspan(first, end - first)) {
            if (node.kind != ReplayGraph::Node::Run || isOthers(m_trace.commands[node.item]))
                continue;
            const Command& command = m_trace.commands[node.item];
            const Key key = keyOf(m_trace, command);
            add(key, node.item, range.within({command.ns[Start], command.ns[End]}).lengthNs());
            isEstimated[key] |= command.isEstimated;
            m_hasEstimates |= command.isEstimated;
        }
    }

    /// A call that a typical round makes off its path is not new in a slow one, so calls count wherever they are.
    void addCalls(std::span<const Index> calls, const TimeRange& range)
    {
        for (const Index i : calls) {
            const Call& call = m_trace.calls[i];
            if (call.startNs >= range.endNs)
                return;
            if (!call.blocks)
                add({{PathCause::HostCall, call.site, call.function}, false}, i,
                    range.within({call.startNs, call.endNs}).lengthNs());
        }
    }

    void addPiece(const PathPiece& piece)
    {
        const Ledger::Key key = Ledger::Key::of(m_trace, piece);
        if (piece.item.kind == Item::Call && piece.item.index != kNoIndex && m_thread == kNoIndex)
            m_thread = m_trace.calls[piece.item.index].thread;
        const bool isOverhead = piece.cause == PathCause::Launch || piece.cause == PathCause::Return;
        if (piece.cause == PathCause::Kernel || piece.cause == PathCause::Transfer) {
            if (isOthers(m_trace.commands[piece.item.index]))
                add({key, true}, piece.item.index, piece.ns);
        } else if (piece.cause == PathCause::HostCall) {
            addTo(callNsOnPath[{key, false}], piece.ns);
        } else if (piece.cause == PathCause::HostCode) {
            addHostCode(piece);
        } else if (piece.cause == PathCause::Untimed || (isOverhead && m_hasEstimates)) {
            add({{PathCause::Untimed}, false}, kNoIndex, piece.ns);
        } else {
            add({key, false}, piece.item.index, piece.ns);
        }
    }

    /// A call that a binding makes for itself can lack a line. The next that has one stands in.
    Index siteFrom(const Call& call) const
    {
        const std::span<const Index> later = m_threads.callsFrom(call.thread, call.startNs);
        for (const Index i : later.first(std::min<size_t>(later.size(), policy::kLongestSearch))) {
            if (!m_trace.sites[m_trace.calls[i].site].shortPlace.empty())
                return m_trace.calls[i].site;
        }
        return 0;
    }

    void addHostCode(const PathPiece& piece)
    {
        add({{PathCause::HostCode}, false}, piece.item.index, piece.ns);
        if (piece.item.index == kNoIndex)
            return;
        if (piece.ns >= policy::kLaunchNs)
            addTo(hostNsBySite[siteFrom(m_trace.calls[piece.item.index])], piece.ns);
        for (const Sample& sample : samplesIn(m_trace, m_trace.calls[piece.item.index].thread, piece.range)) {
            ++hostSampleCount;
            const SampledPath* path = sample.path != kNoIndex ? &m_trace.samples.paths[sample.path] : nullptr;
            if (!path || path->own == kNoIndex)
                continue;
            HostPlace& place = places[{m_trace.samples.frames[path->frames[path->own]].site, sample.isAsleep()}];
            place.isAsleep = sample.isAsleep();
            addTo(place.ns, sample.runningNs + sample.sleepingNs);
            addTo(m_nsByPath[sample.path], sample.weightNs());
            if (place.path == kNoIndex || m_nsByPath[sample.path] > m_nsByPath[place.path])
                place.path = sample.path;
        }
    }

    struct Tally {
        Index last = kNoIndex;
        int64_t longestNs = 0;
    };

    const Trace& m_trace;
    const Threads& m_threads;
    Index m_thread = kNoIndex;
    Index m_server = kNoIndex;
    bool m_hasEstimates = false;
    std::map<Key, Tally> m_tallies;
    std::map<Index, int64_t> m_nsByPath;
};

template <class Map>
Map::mapped_type valueOrNone(const Map& map, const typename Map::key_type& key)
{
    const auto found = map.find(key);
    return found != map.end() ? found->second : typename Map::mapped_type();
}

/// Holds slow rounds against typical ones.
class RoundJudge {
public:
    RoundJudge(const Replay& replay, const Part& part) : m_replay(replay), m_part(part)
    {
        for (const Round& round : part.spread.typical)
            m_typical.emplace_back(replay, part, round);
    }

    SlowRound explain(const Round& round) const
    {
        const RoundCosts costs(m_replay, m_part, round);
        const int64_t extraNs = round.range.lengthNs() - m_part.spread.medianNs;
        SlowRound slow{round};
        RoundDifference unknown{{PathCause::Untimed}};
        for (const auto& [key, amount] : costs.amounts) {
            RoundDifference difference{key.first, key.second, valueOrNone(costs.isEstimated, key), amount,
                                       typicalOf(key)};
            const bool isOffPath = key.first.cause == PathCause::HostCall &&
                                   !policy::isSome(valueOrNone(costs.callNsOnPath, key), difference.extraNs());
            if (isOffPath)
                continue;
            if (key.first.cause == PathCause::HostCall && difference.typical.count == 0 &&
                enqueuesUsualCommand(amount.longest))
                difference.typical.count = amount.count;
            const bool isGuess = difference.isEstimated && amount.count <= difference.typical.count;
            if (isGuess || key.first.cause == PathCause::Untimed)
                addTo(unknown.own.ns, std::max<int64_t>(0, difference.extraNs()));
            else
                slow.differences.push_back(std::move(difference));
        }
        slow.differences.push_back(unknown);
        std::ranges::stable_sort(slow.differences, std::greater(), &RoundDifference::extraNs);
        const int64_t largestNs = std::min(slow.differences[0].extraNs(), extraNs);
        std::erase_if(slow.differences, [&](const RoundDifference& difference) {
            return policy::isLittle(difference.extraNs(), extraNs) || !policy::isSome(difference.extraNs(), largestNs);
        });
        for (RoundDifference& difference : slow.differences) {
            if (difference.key.cause == PathCause::HostCode)
                locate(costs, difference);
        }
        const int64_t withoutCoreNs =
            costs.times.runnableNs - medianOf([](const RoundCosts& other) { return other.times.runnableNs; });
        if (policy::isSome(withoutCoreNs, extraNs))
            slow.withoutCoreNs = std::min(withoutCoreNs, extraNs);
        return slow;
    }

private:
    int64_t medianOf(auto valueOf) const
    {
        std::vector<int64_t> values(m_typical.size());
        std::ranges::transform(m_typical, values.begin(), valueOf);
        return median(std::move(values));
    }

    /// A host that runs ahead has made the calls for a typical round in an earlier one.
    bool enqueuesUsualCommand(Index call) const
    {
        const Trace& trace = m_replay.evidence().trace;
        if (call == kNoIndex || !trace.calls[call].hasCommand)
            return false;
        const Command& command = trace.commands[trace.calls[call].command()];
        return typicalOf(RoundCosts::keyOf(trace, command)).count > 0;
    }

    /// That of the typical round in which it has its median time.
    Amount typicalOf(const RoundCosts::Key& key) const
    {
        const int64_t ns = medianOf([&](const RoundCosts& other) { return valueOrNone(other.amounts, key).ns; });
        for (const RoundCosts& other : m_typical) {
            if (const Amount amount = valueOrNone(other.amounts, key); amount.ns == ns)
                return amount;
        }
        return {};
    }

    void locate(const RoundCosts& costs, RoundDifference& difference) const
    {
        int64_t mostNs = 0;
        for (const auto& entry : costs.hostNsBySite) {
            const auto nsAtSite = [&](const RoundCosts& other) { return valueOrNone(other.hostNsBySite, entry.first); };
            if (const int64_t ns = entry.second - medianOf(nsAtSite); ns > mostNs) {
                mostNs = ns;
                difference.key.site = entry.first;
            }
        }
        if (costs.hostSampleCount < policy::kFewestSamples)
            return;
        for (const auto& entry : costs.places) {
            HostPlace place = entry.second;
            place.ns -= medianOf([&](const RoundCosts& other) { return valueOrNone(other.places, entry.first).ns; });
            place.ns = std::min(place.ns, difference.extraNs());
            if (policy::isSome(place.ns, difference.extraNs()))
                difference.places.push_back(place);
        }
        std::ranges::stable_sort(difference.places, std::greater(), &HostPlace::ns);
    }

    const Replay& m_replay;
    const Part& m_part;
    std::vector<RoundCosts> m_typical;
};

bool haveEstimatedLengths(const Replay& replay, const Part& part)
{
    const Evidence& evidence = replay.evidence();
    if (!evidence.isEstimated())
        return false;
    const auto [first, end] = replay.graph().nodesIn(part.range);
    const auto endsWait = [](const ReplayGraph::Node& node) { return node.kind == ReplayGraph::Node::CallEnd; };
    const auto waitCount = std::ranges::count_if(std::span(replay.graph().nodes).subspan(first, end - first), endsWait);
    return !policy::isNearlyAll(waitCount + 1, part.rounds);
}

} // namespace

SlowRounds explainSlowRounds(const Replay& replay, const Part& part)
{
    if (part.kind != Part::Steady)
        return {};
    SlowRounds slow{.haveEstimatedLengths = haveEstimatedLengths(replay, part)};
    if (part.spread.slow.empty())
        return slow;
    const RoundJudge judge(replay, part);
    for (const Round& round : part.spread.slow)
        slow.rounds.push_back(judge.explain(round));
    return slow;
}

} // namespace gapline
