#include "views/lane_layout.h"

#include <algorithm>

namespace gapline {
namespace {

constexpr int kTrackPadding = 6;
constexpr int kRowGap = 2;

int rowHeightOf(LaneKind kind, int textHeight)
{
    switch (kind) {
    case LaneKind::Process:
    case LaneKind::Device:
        return textHeight + 12;
    case LaneKind::Tracer:
        return 6;
    case LaneKind::Depth:
        return 2 * textHeight + 4;
    case LaneKind::Waiting:
    case LaneKind::Phases:
        return textHeight + 6;
    default:
        return textHeight + 12;
    }
}

bool isHeading(LaneKind kind)
{
    return kind == LaneKind::Process || kind == LaneKind::Device;
}

bool continuesTrack(const Lane& previous, const Lane& lane)
{
    return !isHeading(previous.kind) && !isHeading(lane.kind) && lane.kind != LaneKind::Gaps &&
           previous.owner == lane.owner;
}

} // namespace

LaneLayout::LaneLayout(const std::vector<Lane>& lanes, int textHeight)
{
    for (size_t i = 0; i < lanes.size(); ++i) {
        const Lane& lane = lanes[i];
        const bool opens = !isHeading(lane.kind) && !(i > 0 && continuesTrack(lanes[i - 1], lane));
        const bool closes = !isHeading(lane.kind) && !(i + 1 < lanes.size() && continuesTrack(lane, lanes[i + 1]));
        const Metrics metrics{opens ? kTrackPadding : 0, rowHeightOf(lane.kind, textHeight),
                              std::max(1, static_cast<int>(lane.rows.size()))};
        m_lanes.push_back(metrics);
        m_tops.push_back(m_tops.back() + metrics.padding + metrics.rowHeight * metrics.rowCount +
                         (closes ? kTrackPadding - kRowGap : 0));
    }
}

LaneLayout::Band LaneLayout::row(size_t lane, size_t row) const
{
    const Metrics& metrics = m_lanes[lane];
    return {m_tops[lane] + metrics.padding + metrics.rowHeight * static_cast<int>(row), metrics.rowHeight - kRowGap};
}

size_t LaneLayout::laneAt(int y) const
{
    return static_cast<size_t>(std::upper_bound(m_tops.begin() + 1, m_tops.end(), y) - m_tops.begin() - 1);
}

size_t LaneLayout::rowAt(size_t lane, int y) const
{
    const Metrics& metrics = m_lanes[lane];
    return static_cast<size_t>(
        std::clamp((y - m_tops[lane] - metrics.padding) / metrics.rowHeight, 0, metrics.rowCount - 1));
}

} // namespace gapline
