#include "model/timeline/timeline.h"

#include "model/analysis/host_runs.h"
#include "model/timeline/lane_builder.h"

namespace gapline {
namespace {

constexpr size_t kMaxArrows = 32;

Trace spanning(Trace outline, const std::vector<LaneSummary>& summaries)
{
    outline.startNs = INT64_MAX;
    for (const LaneSummary& summary : summaries) {
        for (const TimeRange& slice : summary.slices) {
            outline.endNs = outline.startNs == INT64_MAX ? slice.endNs : std::max(outline.endNs, slice.endNs);
            outline.startNs = std::min(outline.startNs, slice.startNs);
        }
    }
    outline.startNs = std::min(outline.startNs, outline.endNs);
    return outline;
}

} // namespace

bool isEstimate(const Evidence& evidence, const Item& item)
{
    const auto isEstimated = [&](Index command) {
        return command != kNoIndex && evidence.trace.commands[command].isEstimated;
    };
    if (item.kind != Item::Gap)
        return item.kind == Item::Command && isEstimated(item.index);
    const Gap& gap = evidence.gap(item);
    return gap.isIdle && (isEstimated(gap.before) || isEstimated(gap.after));
}

Timeline::Timeline(Trace loaded, const Job& job, const Timeline* like)
    : m_profile(std::move(loaded), job), m_kernelSlots(m_profile, like ? &like->m_kernelSlots : nullptr),
      m_lanes(buildLanes(m_profile, job))
{
    index();
    for (Lane& lane : m_lanes) {
        indexMixes(lane, m_profile, m_kernelSlots, job);
        indexEstimates(lane);
    }
    for (const Wait& wait : trace().waits)
        m_waiters.emplace_back(trace().commandOfEvent(wait.event), wait.call);
    std::sort(m_waiters.begin(), m_waiters.end());
}

Timeline::Timeline(Trace outline, const std::vector<LaneSummary>& summaries)
    : m_profile(spanning(std::move(outline), summaries)), m_lanes(sketchLanes(m_profile, summaries)), m_isSketch(true)
{
    index();
}

void Timeline::indexEstimates(Lane& lane) const
{
    const bool isOfDevice =
        lane.kind == LaneKind::Waiting || lane.kind == LaneKind::Running || lane.kind == LaneKind::Gaps;
    for (size_t row = 0; isOfDevice && trace().estimatedCount > 0 && row < lane.rows.size(); ++row) {
        const SliceRow& slices = lane.rows[row];
        lane.estimates.emplace_back(slices.size(), 1, [this, &lane, &slices, row](size_t first, size_t end, auto& mix) {
            for (size_t i = first; i < end; ++i)
                mix[0] += isEstimate(m_profile, itemAt(lane, row, i)) ? slices.endNs(i) - slices.startNs(i) : 0;
        });
    }
}

void Timeline::index()
{
    for (Index i = 0; i < m_lanes.size(); ++i) {
        Lane& lane = m_lanes[i];
        m_laneOf[{lane.kind, lane.owner}] = i;
        const bool continues = !lane.isHeading() && !m_lanes[i - 1].isHeading() && lane.kind < LaneKind::Gaps &&
                               m_lanes[i - 1].kind != LaneKind::Gaps && m_lanes[i - 1].owner == lane.owner;
        lane.heading = lane.isHeading() ? i : m_lanes[i - 1].heading;
        lane.track = continues ? m_lanes[i - 1].track : i;
    }
}

std::optional<size_t> Timeline::laneOf(LaneKind kind, Index owner) const
{
    const auto found = m_laneOf.find({kind, owner});
    return found != m_laneOf.end() ? std::optional(found->second) : std::nullopt;
}

std::string Timeline::queueTitle(Index queue) const
{
    return titleOfQueue(trace(), queue);
}

Item Timeline::itemAt(const Lane& lane, size_t row, size_t position)
{
    const Index index = lane.rows[row].item(position);
    switch (lane.kind) {
    case LaneKind::Calls:
        return {Item::Call, index};
    case LaneKind::Phases:
        return {Item::Phase, index};
    case LaneKind::Tracer:
        return {Item::TracerSpan, index};
    case LaneKind::HostCode:
        return {Item::Samples, index, lane.owner};
    case LaneKind::Gaps:
        return {Item::Gap, index, lane.owner};
    default:
        return {Item::Command, index};
    }
}

std::vector<Place> Timeline::placesOf(const Item& item) const
{
    std::vector<Place> places;
    const auto look = [&](LaneKind kind, Index owner, const Extent& extent) {
        const auto found = m_laneOf.find({kind, owner});
        if (found == m_laneOf.end())
            return;
        const Lane& lane = m_lanes[found->second];
        Place place{found->second, 0, extent.first, extent.second};
        while (place.row < lane.rows.size() && !lane.rows[place.row].find(item.index, extent.second))
            ++place.row;
        if (place.row == lane.rows.size() && kind == LaneKind::Waiting)
            place = {place.lane - 1, 0, extent.first, extent.second};
        else if (place.row == lane.rows.size())
            --place.row; // It was clipped into the last one.
        places.push_back(place);
    };
    const auto lookOnThread = [&](LaneKind kind, const auto& span) {
        look(kind, span.thread, {span.startNs, span.endNs});
    };

    if (item.kind == Item::Call) {
        lookOnThread(LaneKind::Calls, trace().calls[item.index]);
    } else if (item.kind == Item::Phase) {
        lookOnThread(LaneKind::Phases, trace().phases[item.index]);
    } else if (item.kind == Item::TracerSpan) {
        lookOnThread(LaneKind::Tracer, trace().tracerSpans[item.index]);
    } else if (item.kind == Item::Samples) {
        const TimeRange range = runAround(trace(), item.device, item.index).range;
        look(LaneKind::HostCode, item.device, {range.startNs, range.endNs});
    } else if (item.kind == Item::Gap) {
        look(LaneKind::Gaps, item.device, {gap(item).startNs, gap(item).endNs});
    } else {
        const Command& command = trace().commands[item.index];
        if (const std::optional<Extent> waiting = waitingExtent(trace(), command))
            look(LaneKind::Waiting, command.queue, *waiting);
        if (const std::optional<Extent> running = runningExtent(command))
            look(LaneKind::Running, command.queue, *running);
    }
    return places;
}

std::optional<Item> Timeline::partnerOf(const Item& item) const
{
    Item partner{Item::Call, kNoIndex};
    if (item.kind == Item::Call)
        partner = {Item::Command, trace().calls[item.index].command()};
    else if (item.kind == Item::Command)
        partner.index = trace().commands[item.index].call;
    return partner.index != kNoIndex ? std::optional(partner) : std::nullopt;
}

std::optional<Item> Timeline::neighbourOf(const Item& item, int direction, LaneKind kind) const
{
    for (const Place& place : placesOf(item)) {
        const Lane& lane = m_lanes[place.lane];
        if (lane.kind != kind)
            continue;
        const SliceRow& row = lane.rows[place.row];
        const std::optional<size_t> position = row.find(item.index, place.endNs);
        const size_t next = position ? *position + static_cast<size_t>(direction) : SIZE_MAX;
        if (next < row.size())
            return itemAt(lane, place.row, next);
    }
    return std::nullopt;
}

std::vector<Item> Timeline::sourcesOf(const Item& item) const
{
    std::vector<Item> sources;
    const auto add = [&](const Item& source) {
        if (source.index != kNoIndex && sources.size() < kMaxArrows &&
            std::find(sources.begin(), sources.end(), source) == sources.end())
            sources.push_back(source);
    };
    const auto addWaitList = [&](Index call) {
        const std::span<const Wait> waits = trace().waitsOf(call);
        for (const Wait& wait : waits.first(std::min(waits.size(), kMaxArrows))) {
            add({Item::Command, trace().commandOfEvent(wait.event)});
            add({Item::Call, m_profile.dependencies.completionOfEvent(wait.event).userEvent});
        }
    };
    if (item.kind == Item::Gap) {
        add({Item::Command, gap(item).before});
    } else if (item.kind == Item::Command) {
        add({Item::Call, trace().commands[item.index].call});
        addWaitList(trace().commands[item.index].call);
    } else if (item.kind == Item::Call && trace().calls[item.index].blocks && !trace().calls[item.index].hasCommand) {
        add({Item::Command, m_profile.dependencies.workOf(item.index).command});
        addWaitList(item.index);
    }
    return sources;
}

std::vector<Item> Timeline::targetsOf(const Item& item) const
{
    if (item.kind == Item::Gap)
        return {{Item::Command, gap(item).after}};
    std::vector<Item> targets;
    if (item.kind == Item::Call && trace().calls[item.index].hasCommand)
        targets.push_back({Item::Command, trace().calls[item.index].command()});
    for (auto waiter = std::lower_bound(m_waiters.begin(), m_waiters.end(), std::pair(item.index, Index{0}));
         item.kind == Item::Command && waiter != m_waiters.end() && waiter->first == item.index &&
         targets.size() < kMaxArrows;
         ++waiter) {
        const Item call{Item::Call, waiter->second};
        targets.push_back(partnerOf(call).value_or(call));
    }
    return targets;
}

std::optional<Item> Timeline::sameItem(const Timeline& earlier, const Item& item) const
{
    if (item.kind == Item::Gap) {
        const std::optional<Item> after = sameItem(earlier, {Item::Command, earlier.gap(item).after});
        if (!after)
            return std::nullopt;
        const Index device = trace().deviceOf(trace().commands[after->index]);
        const DeviceActivity& activity = m_profile.devices[device];
        const Gap* same = activity.gapBefore(trace(), after->index);
        if (!same || same->isIdle != earlier.gap(item).isIdle)
            return std::nullopt;
        return Item{Item::Gap, static_cast<Index>(same - activity.gaps.data()), device};
    }
    Index index = kNoIndex;
    if (item.kind == Item::Call)
        index = trace().callIds.find(earlier.trace().callIds[item.index]);
    else if (item.kind == Item::Command)
        index = trace().commandIds.find(earlier.trace().commandIds[item.index]);
    return index != kNoIndex ? std::optional(Item{item.kind, index}) : std::nullopt;
}

} // namespace gapline
