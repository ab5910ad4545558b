#include "model/query/segment_kinds.h"

#include "model/base/statistics.h"
#include "model/timeline/item_text.h"

namespace gapline {
namespace {

using SegmentVisitor = std::function<void(const Segment&)>;

SegmentKind kindInGap(const Profile& profile, const Segment& segment)
{
    const Trace& trace = profile.trace;
    SegmentKind kind{segment.lane, segment.look, segment.item.device};
    if (const Index call = callWithSiteOf(profile, segment); call != kNoIndex)
        kind.site = trace.calls[call].site;
    switch (segment.look) {
    case Look::Gap:
    case Look::QueuedToSubmit:
    case Look::SubmitToStart:
    case Look::Dependency:
        kind.subject = trace.commands[profile.gap(segment.item).after].name;
        break;
    case Look::SyncReturn:
    case Look::HostApi:
        kind.subject = trace.calls[segment.call].function;
        break;
    case Look::HostCode:
        kind.siteBefore = segment.call != kNoIndex ? trace.calls[segment.call].site : 0;
        kind.subject = segment.next != kNoIndex ? trace.calls[segment.next].function : kNoIndex;
        break;
    default:
        break;
    }
    return kind;
}

void forEachInGaps(const Profile& profile, const SegmentKind& kind, const TimeRange& range, const Job& job,
                   const SegmentVisitor& visit)
{
    const DeviceActivity& activity = profile.devices[kind.device];
    for (const Gap& gap : activity.gapsIn(range)) {
        job.throwIfStopped();
        const Item item{Item::Gap, static_cast<Index>(&gap - activity.gaps.data()), kind.device};
        if (kind.look != Look::Gap)
            forEachGapSegment(profile, item, range, visit);
        else if (gap.isIdle)
            visit({item, LaneKind::Gaps, {gap.startNs, gap.endNs}, Look::Gap});
    }
}

/// All that a lane of this kind has, and that may be of this kind.
void forEachInLane(const Profile& profile, const SegmentKind& kind, const Job& job, const SegmentVisitor& visit)
{
    const Trace& trace = profile.trace;
    const auto forEach = [&](Item::Kind itemKind, const auto& items, auto mayMatch) {
        for (Index i = 0; i < items.size(); ++i) {
            job.step("Searching", i, items.size());
            if (mayMatch(items[i]))
                std::ranges::for_each(segmentsOf(profile, {itemKind, i}, kind.lane, {}), visit);
        }
    };
    const auto hasName = [&](const auto& item) { return item.name == kind.subject; };
    if (kind.lane == LaneKind::Calls)
        forEach(Item::Call, trace.calls, [&](const Call& call) { return call.site == kind.site; });
    else if (kind.lane == LaneKind::Phases)
        forEach(Item::Phase, trace.phases, hasName);
    else if (kind.lane == LaneKind::Tracer)
        forEach(Item::TracerSpan, trace.tracerSpans, hasName);
    else
        forEach(Item::Command, trace.commands, hasName);
}

/// The tracer's work can cut a call, or the host code between two calls, into pieces. They count as one.
bool areOfOneStretch(const Segment& a, const Segment& b)
{
    const bool isOnHost = a.look == Look::HostCode || a.look == Look::HostApi || a.look == Look::SyncReturn;
    return isOnHost && a.item == b.item && a.call == b.call && a.next == b.next;
}

/// In order of time. Of a stretch in pieces, it has the longest.
std::vector<Segment> listOfKind(const Profile& profile, const Segment& example, const TimeRange& range, const Job& job)
{
    std::vector<Segment> all;
    const auto add = [&all](const Segment& segment) {
        if (all.empty() || !areOfOneStretch(all.back(), segment))
            all.push_back(segment);
        else if (segment.range.lengthNs() > all.back().range.lengthNs())
            all.back() = segment;
    };
    if (const std::optional<SegmentKind> kind = kindOf(profile, example))
        forEachOfKind(profile, *kind, range, job, add);
    std::ranges::stable_sort(all, {}, [](const Segment& segment) { return segment.range.startNs; });
    return all;
}

/// Of too many, it keeps those around the first to show.
EventSet setOfSegments(const Profile& profile, std::span<const Segment> all, size_t first)
{
    EventSet set{.count = std::ssize(all)};
    if (all.empty())
        return set;
    const std::string site = describeSite(profile, all[first]);
    set.title = nameOf(profile, all[first]) + (site.empty() ? "" : " at " + site);
    const size_t keptCount = std::min(all.size(), EventSet::kMaxItems);
    set.skippedCount = std::min(first - std::min(first, keptCount / 2), all.size() - keptCount);
    set.first = first - set.skippedCount;
    for (const Segment& segment : all.subspan(set.skippedCount, keptCount)) {
        set.items.push_back(segment.item);
        set.segments.push_back(segment);
    }
    return set;
}

} // namespace

std::optional<SegmentKind> kindOf(const Profile& profile, const Segment& segment)
{
    const Trace& trace = profile.trace;
    const Index index = segment.item.index;
    SegmentKind kind{segment.lane, segment.look};
    switch (segment.item.kind) {
    case Item::Gap:
        return segment.look != Look::ShortSteps ? std::optional(kindInGap(profile, segment)) : std::nullopt;
    case Item::Call: {
        const Call& call = trace.calls[index];
        kind.site = call.site;
        // Counting down keeps a command's name apart from a function's number.
        kind.subject = call.hasCommand ? kNoIndex - 1 - trace.commands[call.command()].name : call.function;
        return kind;
    }
    case Item::Command:
        kind.site = trace.siteOf(trace.commands[index]);
        kind.subject = trace.commands[index].name;
        return kind;
    case Item::Samples:
        return std::nullopt;
    default:
        kind.subject = (segment.item.kind == Item::Phase ? trace.phases : trace.tracerSpans)[index].name;
        return kind;
    }
}

void forEachOfKind(const Profile& profile, const SegmentKind& kind, const TimeRange& range, const Job& job,
                   const SegmentVisitor& visit)
{
    const SegmentVisitor visitMatch = [&](const Segment& segment) {
        const bool isInRange = segment.range.endNs >= range.startNs && segment.range.startNs < range.endNs;
        if (segment.look == kind.look && isInRange && kindOf(profile, segment) == kind)
            visit(segment);
    };
    if (kind.lane == LaneKind::Gaps)
        forEachInGaps(profile, kind, range, job, visitMatch);
    else
        forEachInLane(profile, kind, job, visitMatch);
}

void SegmentLengths::add(const Profile& profile, const Segment& segment)
{
    const int64_t ns = segment.range.lengthNs();
    const bool isMeasured = !isEstimate(profile, segment.item) && hasLength(profile.trace, segment);
    std::vector<int64_t>& lengthsNs = isMeasured ? m_measuredNs : m_estimatedNs;
    if (count() > 0 && areOfOneStretch(m_last, segment))
        addTo(lengthsNs.back(), ns);
    else
        lengthsNs.push_back(ns);
    addTo(m_totalNs, ns);
    m_last = segment;
    if (count() == 1 || ns > m_longest.range.lengthNs())
        m_longest = segment;
}

std::optional<int64_t> SegmentLengths::medianNs() const
{
    return m_measuredNs.empty() ? std::nullopt : std::optional(median(m_measuredNs));
}

EventFinder segmentsLike(const Segment& from, int direction)
{
    return [from, direction](const Profile& profile, const Job& job) {
        const std::vector<Segment> all = listOfKind(profile, from, {}, job);
        const auto isFrom = [&](const Segment& other) {
            return other.item == from.item && (areOfOneStretch(other, from) || other.range.endNs >= from.range.endNs);
        };
        const auto position = static_cast<size_t>(std::ranges::find_if(all, isFrom) - all.begin());
        const size_t count = std::max<size_t>(all.size(), 1);
        return setOfSegments(profile, all, (position + count + static_cast<size_t>(direction)) % count);
    };
}

EventFinder segmentsLike(const Segment& example, const TimeRange& range)
{
    return [example, range](const Profile& profile, const Job& job) {
        const std::vector<Segment> all = listOfKind(profile, example, range, job);
        SegmentLengths lengths;
        for (const Segment& segment : all)
            lengths.add(profile, segment);
        const int64_t usualNs = lengths.medianNs().value_or(0);
        const auto usual = std::ranges::min_element(all, {}, [&](const Segment& segment) {
            return std::pair(isEstimate(profile, segment.item), std::abs(segment.range.lengthNs() - usualNs));
        });
        return setOfSegments(profile, all, static_cast<size_t>(usual - all.begin()));
    };
}

} // namespace gapline
