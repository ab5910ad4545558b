#include "views/timeline/lane_layout.h"

#include <cmath>

namespace gapline {
namespace {

constexpr int kTrackPadding = 5;
constexpr int kRowGap = 2;

constexpr int kThinRowHeight = 6;

/// The heights of a lane's rows. They shrink to the least before the lanes scroll.
struct RowHeights {
    int least = 0;
    int usual = 0;
    int growth = 0; ///< Their share of the height that is to spare.
};

RowHeights rowHeightsOf(const Lane& lane, int textHeight)
{
    const int line = textHeight + 4;
    switch (lane.kind) {
    case LaneKind::Process:
    case LaneKind::Device:
        return {line, line + 2};
    case LaneKind::Tracer:
        return {kThinRowHeight, kThinRowHeight};
    case LaneKind::Phases:
    case LaneKind::Memory:
        return {line, line};
    case LaneKind::HostCode:
        return {line, line, 1};
    case LaneKind::Depth:
        return {textHeight, textHeight};
    case LaneKind::Waiting:
        // Commands overlap here when they wait behind earlier work. That is normal, so it gets little room.
        return lane.rows.size() > 1 ? RowHeights{kThinRowHeight, kThinRowHeight + 1} : RowHeights{textHeight, line, 1};
    case LaneKind::Running:
        return {lane.rows.size() > 1 ? line : 2 * textHeight, 2 * line + 6, 2};
    case LaneKind::Gaps:
        return {line + 2, 2 * line, lane.isSparse ? 0 : 3};
    default:
        return {line, line + 6, 2};
    }
}

bool isShown(const std::vector<Lane>& lanes, const Lane& lane, const LaneChoices& choices)
{
    const LaneChoices::Key key = LaneChoices::keyOf(lane);
    const LaneChoices::Key heading = LaneChoices::keyOf(lanes[lane.heading]);
    if (choices.hidden.contains(key))
        return false;
    if (choices.pinned.contains(key))
        return true;
    if (choices.hidden.contains(heading) || (lane.isQuiet && !choices.unfolded.contains(heading)))
        return false;
    return lane.isHeading() || lane.kind == LaneKind::Gaps || !choices.collapsed.contains(heading);
}

} // namespace

LaneChoices::Key LaneChoices::keyOf(const Lane& lane)
{
    if (lane.kind == LaneKind::Phases || lane.kind == LaneKind::Tracer || lane.kind == LaneKind::HostCode)
        return {LaneKind::Calls, lane.owner};
    return {lane.kind == LaneKind::Depth || lane.kind == LaneKind::Waiting ? LaneKind::Running : lane.kind, lane.owner};
}

LaneLayout::LaneLayout(const std::vector<Lane>& lanes, const LaneChoices& choices, int textHeight, int room)
    : m_entryOfLane(lanes.size(), kNoIndex)
{
    for (const bool arePinned : {true, false}) {
        for (size_t i = 0; i < lanes.size(); ++i) {
            const Lane& lane = lanes[i];
            if (choices.pinned.contains(LaneChoices::keyOf(lane)) != arePinned || !isShown(lanes, lane, choices))
                continue;
            const LaneChoices::Key heading = LaneChoices::keyOf(lanes[lane.heading]);
            const bool opens = !lane.isHeading() && lane.track == i;
            const bool closes = !lane.isHeading() && (i + 1 == lanes.size() || lanes[i + 1].track != lane.track);
            Entry entry{i,
                        {height(), 0, arePinned},
                        opens ? kTrackPadding : 0,
                        rowHeightsOf(lane, textHeight).usual,
                        std::max(1, static_cast<int>(lane.rows.size())),
                        choices.collapsed.contains(heading),
                        choices.unfolded.contains(heading)};
            entry.band.height =
                entry.padding + entry.rowHeight * entry.rowCount + (closes ? kTrackPadding - kRowGap : 0);
            m_entryOfLane[i] = static_cast<Index>(m_entries.size());
            m_entries.push_back(entry);
        }
    }
    fill(lanes, textHeight, room);
    stack();
    if (height() > room)
        stickGaps(lanes, room);
}

void LaneLayout::fill(const std::vector<Lane>& lanes, int textHeight, int room)
{
    int shares = 0;
    for (const Entry& entry : m_entries)
        shares += rowHeightsOf(lanes[entry.lane], textHeight).growth * entry.rowCount;
    int slack = 0;
    const auto slackOf = [&](const Entry& entry) {
        return entry.rowHeight - rowHeightsOf(lanes[entry.lane], textHeight).least;
    };
    for (const Entry& entry : m_entries)
        slack += slackOf(entry) * entry.rowCount;
    int spare = std::clamp(room - height(), -slack, 5 * textHeight * shares / 2);
    const bool shrinks = spare < 0;
    shares = shrinks ? slack : shares;
    for (Entry& entry : m_entries) {
        const int growth = shrinks ? slackOf(entry) : rowHeightsOf(lanes[entry.lane], textHeight).growth;
        const auto more = growth > 0 ? static_cast<int>(std::floor(1.0 * spare * growth / shares)) : 0;
        spare -= more * entry.rowCount;
        shares -= growth * entry.rowCount;
        entry.rowHeight += more;
        entry.band.height += more * entry.rowCount;
    }
}

/// With many devices their gaps get lower, so that they leave half of the room to the other lanes.
void LaneLayout::stickGaps(const std::vector<Lane>& lanes, int room)
{
    for (size_t i = 0; i < m_entries.size(); ++i) {
        if (lanes[m_entries[i].lane].kind == LaneKind::Gaps && !m_entries[i].band.isPinned)
            m_sticky.push_back(i);
    }
    const int mostHeight = (room - m_pinnedHeight) / 2 / std::max(1, static_cast<int>(m_sticky.size()));
    if (mostHeight < kThinRowHeight)
        m_sticky.clear();
    for (const size_t i : m_sticky) {
        Entry& entry = m_entries[i];
        entry.band.isSticky = true;
        if (entry.band.height > mostHeight) {
            entry.padding = 1;
            entry.rowHeight = mostHeight;
            entry.band.height = mostHeight;
        }
    }
    stack();
}

void LaneLayout::stack()
{
    int top = 0;
    int above = 0;
    int below = 0;
    for (const size_t i : m_sticky)
        below += m_entries[i].band.height;
    for (Entry& entry : m_entries) {
        Band& band = entry.band;
        band.top = std::exchange(top, top + band.height);
        band.roomAbove = above;
        if (band.isPinned || band.isSticky)
            above += band.height;
        if (band.isSticky)
            below -= band.height;
        band.roomBelow = below;
        if (band.isPinned)
            m_pinnedHeight = top;
    }
}

const LaneLayout::Entry* LaneLayout::entryAt(int y) const
{
    const auto found = std::partition_point(m_entries.begin(), m_entries.end(),
                                            [&](const Entry& e) { return e.band.top + e.band.height <= y; });
    return found != m_entries.end() ? &*found : nullptr;
}

LaneLayout::Band LaneLayout::row(const Entry& entry, size_t row)
{
    const int offset = entry.padding + entry.rowHeight * static_cast<int>(row);
    Band band = entry.band;
    band.top += offset;
    band.height = entry.rowHeight - (entry.rowHeight > kThinRowHeight + 1 ? kRowGap : 1);
    band.roomAbove += offset;
    band.roomBelow += entry.band.height - offset - band.height;
    return band;
}

size_t LaneLayout::rowAt(const Entry& entry, int offset)
{
    return static_cast<size_t>(std::clamp((offset - entry.padding) / entry.rowHeight, 0, entry.rowCount - 1));
}

} // namespace gapline
