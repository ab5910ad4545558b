#include "model/timeline/timeline.h"

#include "model/timeline/lane_builder.h"

#include <algorithm>

namespace gapline {
namespace {

template <class Items>
std::optional<Index> indexOfSameId(const Items& items, const Items& earlier, Index index)
{
    const auto id = earlier[index].id;
    const auto found = std::partition_point(items.begin(), items.end(), [&](const auto& item) { return item.id < id; });
    return found != items.end() && found->id == id ? std::optional(static_cast<Index>(found - items.begin()))
                                                   : std::nullopt;
}

} // namespace

Timeline::Timeline(Trace loaded) : m_profile(std::move(loaded)), m_lanes(buildLanes(m_profile)) {}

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
        const auto lane = std::find_if(m_lanes.begin(), m_lanes.end(),
                                       [&](const Lane& l) { return l.kind == kind && l.owner == owner; });
        if (lane == m_lanes.end())
            return;
        Place place{static_cast<size_t>(lane - m_lanes.begin()), 0, extent.first, extent.second};
        while (place.row < lane->rows.size() && !lane->rows[place.row].find(item.index, extent.second))
            ++place.row;
        if (place.row == lane->rows.size() && kind == LaneKind::Waiting)
            place = {place.lane - 1, 0, extent.first, extent.second};
        else if (place.row == lane->rows.size())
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
        partner = {Item::Command, trace().calls[item.index].command};
    else if (item.kind == Item::Command)
        partner.index = trace().commands[item.index].call;
    return partner.index != kNoIndex ? std::optional(partner) : std::nullopt;
}

std::optional<Item> Timeline::sameItem(const Timeline& earlier, const Item& item) const
{
    std::optional<Index> index;
    if (item.kind == Item::Call)
        index = indexOfSameId(trace().calls, earlier.trace().calls, item.index);
    else if (item.kind == Item::Command)
        index = indexOfSameId(trace().commands, earlier.trace().commands, item.index);
    return index ? std::optional(Item{item.kind, *index}) : std::nullopt;
}

} // namespace gapline
