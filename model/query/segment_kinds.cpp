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

/// In order of time.
std::vector<Segment> listOfKind(const Profile& profile, const Segment& example, const TimeRange& range, const Job& job)
{
    std::vector<Segment> all;
    if (const std::optional<SegmentKind> kind = kindOf(profile, example))
        forEachOfKind(profile, *kind, range, job, [&all](const Segment& segment) { all.push_back(segment); });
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

/// The kind of time that a segment is, as the ledger and the findings know it.
std::optional<Ledger::Key> ledgerKeyOf(const Profile& profile, const Segment& segment)
{
    const Trace& trace = profile.trace;
    const Item call{Item::Call, callOf(profile, segment)};
    const Item command =
        segment.item.kind == Item::Gap ? Item{Item::Command, profile.gap(segment.item).after} : segment.item;
    const auto keyOfTime = [&](PathCause cause, const Item& item) { return Ledger::Key::of(trace, {cause, 0, item}); };
    switch (segment.look) {
    case Look::Kernel:
        return keyOfTime(PathCause::Kernel, command);
    case Look::Transfer:
        return keyOfTime(PathCause::Transfer, command);
    case Look::QueuedToSubmit:
    case Look::SubmitToStart:
        return keyOfTime(PathCause::Launch, command);
    case Look::Wait:
    case Look::SyncReturn:
        return keyOfTime(PathCause::Return, call);
    case Look::HostCode:
        return keyOfTime(PathCause::HostCode, call);
    case Look::HostApi:
    case Look::Enqueue:
    case Look::Build:
    case Look::OtherCall:
    case Look::FailedCall:
        return keyOfTime(PathCause::HostCall, call);
    default:
        return std::nullopt;
    }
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
    addTo(m_totalNs, segment.range.lengthNs());
    if (isEstimate(profile, segment.item) || !hasLength(profile.trace, segment))
        ++m_estimatedCount;
    else
        m_measuredNs.push_back(segment.range.lengthNs());
}

std::optional<int64_t> SegmentLengths::medianNs() const
{
    return m_measuredNs.empty() ? std::nullopt : std::optional(median(m_measuredNs));
}

std::optional<int64_t> SegmentLengths::longestNs() const
{
    return m_measuredNs.empty() ? std::nullopt : std::optional(std::ranges::max(m_measuredNs));
}

EventFinder segmentsLike(const Segment& from, int direction)
{
    return [from, direction](const Profile& profile, const Job& job) {
        const std::vector<Segment> all = listOfKind(profile, from, {}, job);
        const auto isFrom = [&](const Segment& other) {
            return other.item == from.item && other.range.endNs > from.range.startNs - (from.range.isEmpty() ? 1 : 0);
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

std::optional<size_t> findingOf(const Profile& profile, std::span<const Finding> findings, const Segment& segment)
{
    const std::optional<Ledger::Key> key = ledgerKeyOf(profile, segment);
    const auto isOccurrence = [&](const Finding& finding) {
        return std::ranges::find(finding.occurrences, segment.item, &Occurrence::item) != finding.occurrences.end();
    };
    // A gap or a command's wait is only a piece of its item, so the item says nothing of it.
    const bool isAllOfItem =
        segment.look == Look::Gap || (segment.lane != LaneKind::Gaps && segment.lane != LaneKind::Waiting);
    for (size_t i = 0; i < findings.size(); ++i) {
        const Finding& finding = findings[i];
        if (key && std::ranges::binary_search(finding.covered, *key))
            return i;
        if (isAllOfItem && isOccurrence(finding))
            return i;
    }
    return std::nullopt;
}

} // namespace gapline
