#include "model/timeline/segments.h"

#include "model/timeline/lane_builder.h"

namespace gapline {
namespace {

/// A gap shows its causes in order if it is this many times as long as the shortest segment that is drawn apart.
constexpr int64_t kLeastGapSteps = 3;

TimeRange rangeOf(const Gap& gap)
{
    return {gap.startNs, gap.endNs};
}

Segment segmentOfPiece(const Item& gap, const IdlePiece& piece)
{
    return {gap, LaneKind::Gaps, piece.range, lookOf(piece.cause), piece.call, piece.next};
}

/// A gap without times is paused where the recording was, and else untimed.
void visitBlindSegments(const Trace& trace, const Item& gap, const TimeRange& range,
                        const std::function<void(const Segment&)>& visit)
{
    int64_t ns = range.startNs;
    const auto visitUntil = [&](int64_t endNs, Look look) {
        if (endNs > ns)
            visit({gap, LaneKind::Gaps, {std::exchange(ns, endNs), endNs}, look});
    };
    auto pause = std::ranges::partition_point(trace.pauses, [&](const TimeRange& p) { return p.endNs <= ns; });
    for (; pause != trace.pauses.end() && pause->startNs < range.endNs; ++pause) {
        visitUntil(pause->startNs, Look::Untimed);
        visitUntil(std::min(pause->endNs, range.endNs), Look::Paused);
    }
    visitUntil(range.endNs, Look::Untimed);
}

/// Finds the segment of an idle gap at any moment, without a walk through all of its calls.
class GapProbe {
public:
    GapProbe(const Evidence& evidence, const Item& item)
        : m_evidence(evidence), m_item(item), m_gap(evidence.gap(item)),
          m_host(evidence.causes.stagesOf(m_gap).host.range)
    {
    }

    bool isInHostStage(int64_t ns) const { return m_host.holds(ns); }

    Segment segmentAt(int64_t ns) const
    {
        for (const Service::Turn& turn : m_evidence.service.turnsIn({ns, ns + 1})) {
            if (turn.isWaiting() && turn.range.holds(ns))
                return {m_item, LaneKind::Gaps, turn.range.within(rangeOf(m_gap)), Look::WorkWait};
        }
        Segment found{m_item, LaneKind::Gaps, {ns, m_gap.endNs}};
        forEachGapSegment(m_evidence, m_item, boundsAround(ns), [&](const Segment& segment) {
            if (segment.range.holds(ns))
                found = segment;
        });
        return found;
    }

private:
    /// Between two moments at which a segment ends.
    TimeRange boundsAround(int64_t ns) const
    {
        const Trace& trace = m_evidence.trace;
        const Index enqueue = trace.commands[m_gap.after].call;
        if (!isInHostStage(ns))
            return {m_host.endNs, m_gap.endNs};
        if (enqueue == kNoIndex)
            return m_host;
        const Index thread = trace.calls[enqueue].thread;
        const std::span<const Index> all = m_evidence.threads.callsOf(thread);
        const size_t next = m_evidence.threads.callsUntil(thread, ns).size();
        TimeRange bounds;
        if (next > 0)
            bounds.startNs = trace.calls[all[next - 1]].endNs;
        if (next < all.size())
            bounds.endNs = trace.calls[all[next]].endNs;
        return bounds.within(m_host);
    }

    const Evidence& m_evidence;
    Item m_item;
    const Gap& m_gap;
    TimeRange m_host;
};

std::vector<Segment> idleSegmentsOf(const Evidence& evidence, const Item& gap, const Resolution& resolution)
{
    const GapProbe probe(evidence, gap);
    const TimeRange shown = rangeOf(evidence.gap(gap)).within(resolution.range);
    const auto isShort = [&](const Segment& segment) {
        const bool endsInHostStage = probe.isInHostStage(segment.range.endNs - 1);
        return endsInHostStage && segment.range.lengthNs() < resolution.leastNs;
    };
    std::vector<Segment> segments;
    for (int64_t ns = shown.startNs; ns < shown.endNs;) {
        const Segment segment = probe.segmentAt(ns);
        const bool followsShort =
            !segments.empty() && (isShort(segments.back()) || segments.back().look == Look::ShortSteps);
        ns = segment.range.endNs;
        if (followsShort && isShort(segment)) {
            const TimeRange steps{segments.back().range.startNs, ns};
            segments.back() = {gap, LaneKind::Gaps, steps, Look::ShortSteps};
            // No long segment can hide between two probes that are this close.
            const int64_t fartherNs = segment.range.startNs + resolution.leastNs;
            if (fartherNs < shown.endNs && probe.isInHostStage(fartherNs))
                ns = fartherNs;
            continue;
        }
        if (followsShort)
            segments.back().range.endNs = segment.range.startNs;
        segments.push_back(segment);
    }
    return segments;
}

Segment wholeGapOf(const Evidence& evidence, const Item& item)
{
    const Gap& gap = evidence.gap(item);
    const std::vector<Segment> first = gapSegmentsOf(evidence, item, {{gap.startNs, gap.startNs + 1}});
    if (first.size() == 1 && first[0].range == rangeOf(gap))
        return first[0];
    return {item, LaneKind::Gaps, rangeOf(gap), Look::Gap};
}

Segment mainSegmentOfCommand(const Evidence& evidence, const Item& item)
{
    const Command& command = evidence.trace.commands[item.index];
    if (const std::optional<Extent> run = runningExtent(command))
        return {item, LaneKind::Running, {run->first, run->second}, lookOf(command.kind())};
    const std::vector<Segment> waiting = waitingSegmentsOf(evidence.trace, item.index);
    if (!waiting.empty())
        return waiting.back();
    const int64_t ns = evidence.extentOf(item).startNs;
    return {item, LaneKind::Running, {ns, ns}, lookOf(command.kind())};
}

} // namespace

bool showsCauses(int64_t gapNs, const Resolution& resolution)
{
    return gapNs / kLeastGapSteps >= resolution.leastNs;
}

Segment mainSegmentOf(const Profile& profile, const Item& item)
{
    const Trace& trace = profile.trace;
    switch (item.kind) {
    case Item::Call:
        return {item, LaneKind::Calls, profile.extentOf(item), lookOf(kindOf(trace, trace.calls[item.index]))};
    case Item::Command:
        return mainSegmentOfCommand(profile, item);
    case Item::Gap:
        return wholeGapOf(profile, item);
    case Item::Phase:
        return {item, LaneKind::Phases, profile.extentOf(item), Look::Phase};
    case Item::TracerSpan:
        return {item, LaneKind::Tracer, profile.extentOf(item), Look::Tracer};
    default:
        const bool isAsleep = trace.samples.byThread[item.device][item.index].isAsleep();
        return {item, LaneKind::HostCode, profile.extentOf(item), isAsleep ? Look::ThreadAsleep : Look::ThreadRunning};
    }
}

std::vector<Segment> waitingSegmentsOf(const Trace& trace, Index command)
{
    const Command& waiter = trace.commands[command];
    const std::optional<Extent> extent = waitingExtent(trace, waiter);
    if (!extent)
        return {};
    const Item item{Item::Command, command};
    const auto [startNs, endNs] = *extent;
    if (!waiter.has(Submit) || !waiter.has(Start))
        return {{item, LaneKind::Waiting, {startNs, endNs}, Look::Unknown}};
    const int64_t submitNs = std::min(std::max(waiter.ns[Submit], startNs), endNs);
    std::vector<Segment> segments;
    if (submitNs > startNs)
        segments.push_back({item, LaneKind::Waiting, {startNs, submitNs}, Look::QueuedToSubmit});
    if (endNs > submitNs || segments.empty())
        segments.push_back({item, LaneKind::Waiting, {submitNs, endNs}, Look::SubmitToStart});
    return segments;
}

void forEachGapSegment(const Evidence& evidence, const Item& gap, const TimeRange& range,
                       const std::function<void(const Segment&)>& visit)
{
    const Gap& own = evidence.gap(gap);
    TimeRange rest = rangeOf(own).within(range);
    if (!own.isIdle)
        return visitBlindSegments(evidence.trace, gap, rest, visit);
    const auto visitPiece = [&gap, &visit](const IdlePiece& piece) { visit(segmentOfPiece(gap, piece)); };
    for (const Service::Turn& turn : evidence.service.turnsIn(rest)) {
        const TimeRange waiting = turn.range.within(rest);
        if (!turn.isWaiting() || waiting.isEmpty())
            continue;
        evidence.causes.walk(own, {rest.startNs, waiting.startNs}, visitPiece);
        visit({gap, LaneKind::Gaps, waiting, Look::WorkWait});
        rest.startNs = waiting.endNs;
    }
    evidence.causes.walk(own, rest, visitPiece);
}

std::vector<Segment> gapSegmentsOf(const Evidence& evidence, const Item& gap, const Resolution& resolution)
{
    if (evidence.gap(gap).isIdle)
        return idleSegmentsOf(evidence, gap, resolution);
    std::vector<Segment> segments;
    forEachGapSegment(evidence, gap, {}, [&](const Segment& segment) {
        if (!segment.range.within(resolution.range).isEmpty())
            segments.push_back(segment);
    });
    return segments;
}

std::vector<Segment> segmentsOf(const Profile& profile, const Item& item, LaneKind lane, const Resolution& resolution)
{
    if (lane == LaneKind::Waiting)
        return waitingSegmentsOf(profile.trace, item.index);
    if (item.kind == Item::Gap && showsCauses(profile.gap(item).lengthNs(), resolution))
        return gapSegmentsOf(profile, item, resolution);
    return {mainSegmentOf(profile, item)};
}

std::optional<Segment> neighbourOf(const Timeline& timeline, const Segment& segment, int direction,
                                   const Resolution& resolution)
{
    const bool goesOn = direction > 0;
    const auto firstBeyond = [&](const Item& item, int64_t edgeNs) -> std::optional<Segment> {
        const int64_t reachNs = resolution.range.lengthNs();
        const TimeRange ahead = goesOn ? TimeRange{edgeNs, edgeNs + reachNs} : TimeRange{edgeNs - reachNs, edgeNs};
        std::vector<Segment> found = segmentsOf(timeline.profile(), item, segment.lane, {ahead, resolution.leastNs});
        if (item == segment.item) {
            std::erase_if(found, [&](const Segment& other) {
                return other == segment || (goesOn ? other.range.startNs < edgeNs : other.range.endNs > edgeNs);
            });
        }
        if (found.empty())
            return std::nullopt;
        return goesOn ? found.front() : found.back();
    };
    if (const auto own = firstBeyond(segment.item, goesOn ? segment.range.endNs : segment.range.startNs))
        return own;
    const std::optional<Item> item = timeline.neighbourOf(segment.item, direction, segment.lane);
    if (!item)
        return std::nullopt;
    const TimeRange extent = timeline.profile().extentOf(*item);
    return firstBeyond(*item, goesOn ? extent.startNs : extent.endNs)
        .value_or(mainSegmentOf(timeline.profile(), *item));
}

std::optional<Segment> sameSegment(const Timeline& later, const Timeline& earlier, const Segment& segment)
{
    const std::optional<Item> item = later.sameItem(earlier, segment.item);
    if (!item)
        return std::nullopt;
    if (segment.look == Look::ShortSteps)
        return Segment{*item, segment.lane, segment.range, segment.look};
    const int64_t ns = segment.range.startNs + segment.range.lengthNs() / 2;
    for (const Segment& same : segmentsOf(later.profile(), *item, segment.lane, {{ns, ns + 1}})) {
        if (same.look == segment.look)
            return same;
    }
    return mainSegmentOf(later.profile(), *item);
}

std::optional<Place> placeOf(const Timeline& timeline, const Segment& segment)
{
    for (Place place : timeline.placesOf(segment.item)) {
        const LaneKind kind = timeline.lanes()[place.lane].kind;
        if ((kind == LaneKind::Depth ? LaneKind::Waiting : kind) != segment.lane)
            continue;
        place.startNs = segment.range.startNs;
        place.endNs = segment.range.endNs;
        return place;
    }
    return std::nullopt;
}

Index callOf(const Evidence& evidence, const Segment& segment)
{
    const Item& item = segment.item;
    if (item.kind == Item::Call)
        return item.index;
    if (item.kind == Item::Command)
        return evidence.trace.commands[item.index].call;
    if (item.kind != Item::Gap)
        return kNoIndex;
    if (segment.look == Look::Gap)
        return evidence.trace.commands[evidence.gap(item).after].call;
    return segment.next != kNoIndex ? segment.next : segment.call;
}

Index callWithSiteOf(const Evidence& evidence, const Segment& segment)
{
    const Trace& trace = evidence.trace;
    const Index own = callOf(evidence, segment);
    if (own == kNoIndex || segment.item.kind != Item::Gap)
        return own;
    for (const Index call : {own, segment.call, trace.commands[evidence.gap(segment.item).after].call}) {
        if (call != kNoIndex && trace.calls[call].site != 0)
            return call;
    }
    return own;
}

bool hasLength(const Trace& trace, const Segment& segment)
{
    if (segment.lane != LaneKind::Running)
        return true;
    return segment.look != Look::Marker && trace.commands[segment.item.index].hasRun();
}

uint32_t rgbOf(const Timeline& timeline, const Segment& segment)
{
    if (segment.look == Look::Kernel)
        return rgbOf(timeline.kernelSlots(), timeline.trace().commands[segment.item.index]);
    return rgbOf(segment.look);
}

} // namespace gapline
