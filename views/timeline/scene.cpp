#include "views/timeline/scene.h"

#include <cmath>

namespace gapline {
namespace {

constexpr int kOverhang = 8;
constexpr double kSnapPixels = 6;
constexpr double kLeastSegmentPixels = 3;

} // namespace

int Scene::xOf(int64_t ns) const
{
    return plot.left() +
           static_cast<int>(std::floor(std::clamp<double>(scale.xOf(ns), -kOverhang, plot.width() + kOverhang)));
}

QRect Scene::rectOf(int64_t startNs, int64_t endNs, const LaneLayout::Band& band) const
{
    const int left = xOf(startNs);
    return {left, topOf(band), std::max(1, xOf(endNs) - left), band.height};
}

QRect Scene::rectOf(const Place& place) const
{
    const LaneLayout::Entry* entry = layout.entryOf(place.lane);
    return entry ? rectOf(place.startNs, place.endNs, LaneLayout::row(*entry, place.row)) : QRect();
}

QRect Scene::rectOf(const Segment& segment) const
{
    const std::optional<Place> place = placeOf(timeline, segment);
    return place ? rectOf(*place) : QRect();
}

int Scene::topOf(const LaneLayout::Band& band) const
{
    if (band.isPinned)
        return plot.top() + band.top;
    const int y = band.top - scrollY;
    const int lowest = plot.height() - band.roomBelow - band.height;
    return plot.top() + (band.isSticky ? std::max(std::min(y, lowest), band.roomAbove) : y);
}

QRect Scene::areaOf(const LaneLayout::Band& band) const
{
    if (band.isPinned)
        return {plot.topLeft(), QSize(plot.width(), layout.pinnedHeight())};
    QRect area = plot.adjusted(0, layout.pinnedHeight(), 0, 0);
    if (band.isSticky)
        return area;
    for (const size_t i : layout.stickyEntries()) {
        const LaneLayout::Band& gaps = layout.entries()[i].band;
        if (gaps.top < band.top)
            area.setTop(std::max(area.top(), topOf(gaps) + gaps.height));
        else
            area.setBottom(std::min(area.bottom(), topOf(gaps) - 1));
    }
    return area;
}

Resolution Scene::resolution() const
{
    return {scale.shownRange(), static_cast<int64_t>(kLeastSegmentPixels * scale.nsPerPixel())};
}

const LaneLayout::Entry* Scene::entryAt(int y) const
{
    if (y < plot.top())
        return nullptr;
    for (const size_t i : layout.stickyEntries()) {
        const LaneLayout::Entry& gaps = layout.entries()[i];
        if (y >= topOf(gaps.band) && y < topOf(gaps.band) + gaps.band.height)
            return &gaps;
    }
    const int inPlot = y - plot.top();
    return layout.entryAt(inPlot < layout.pinnedHeight() ? inPlot : inPlot + scrollY);
}

std::optional<Segment> Scene::segmentAt(const QPoint& point) const
{
    const LaneLayout::Entry* entry = plot.contains(point) ? entryAt(point.y()) : nullptr;
    if (!entry)
        return std::nullopt;
    return segmentAt(timeline.lanes()[entry->lane], LaneLayout::rowAt(*entry, point.y() - topOf(entry->band)),
                     point.x());
}

std::optional<Segment> Scene::segmentAt(const Lane& lane, size_t row, int x) const
{
    if (lane.rows.empty() || timeline.isSketch())
        return std::nullopt;
    const std::optional<size_t> position = lane.rows[row].pick(scale.nsAt(x - plot.left() + 0.5), scale.nsPerPixel());
    if (!position)
        return std::nullopt;
    const Item item = Timeline::itemAt(lane, row, *position);
    std::optional<Segment> found;
    // Of those that share a pixel, the last is drawn on top.
    for (const Segment& segment : segmentsOf(timeline.profile(), item, lane.kind, resolution())) {
        if (!found || xOf(segment.range.startNs) <= x)
            found = segment;
    }
    return found;
}

int64_t Scene::snappedNsAt(const QPoint& point) const
{
    const Trace& trace = timeline.trace();
    const int64_t ns = std::clamp(scale.nsAt(point.x() - plot.left() + 0.5), trace.startNs, trace.endNs);
    const LaneLayout::Entry* entry = entryAt(point.y());
    if (!entry || timeline.lanes()[entry->lane].rows.empty())
        return ns;
    const size_t rowIndex = LaneLayout::rowAt(*entry, point.y() - topOf(entry->band));
    const SliceRow& row = timeline.lanes()[entry->lane].rows[rowIndex];
    int64_t bestNs = ns;
    double bestPixels = kSnapPixels;
    const auto tryEdges = [&](const TimeRange& range) {
        for (const int64_t edgeNs : {range.startNs, range.endNs}) {
            const double pixels = std::abs(static_cast<double>(edgeNs - ns)) / scale.nsPerPixel();
            if (pixels < bestPixels) {
                bestNs = edgeNs;
                bestPixels = pixels;
            }
        }
    };
    const size_t next = row.firstEndingFrom(ns);
    for (size_t i = next > 0 ? next - 1 : 0; i < std::min(next + 1, row.size()); ++i)
        tryEdges({row.startNs(i), row.endNs(i)});
    if (const std::optional<Segment> segment = segmentAt(point))
        tryEdges(segment->range);
    return bestNs;
}

} // namespace gapline
