#pragma once

#include "model/timeline/segments.h"
#include "views/timeline/lane_layout.h"
#include "views/timeline/time_scale.h"

#include <QRect>

namespace gapline {

/// One view of a timeline: what is shown, and where. Titles are on the left and the ruler is on top.
struct Scene {
    const Timeline& timeline;
    const LaneLayout& layout;
    const TimeScale& scale;
    QRect plot; ///< Where slices go.
    int scrollY = 0;

    /// Cut to a little more than the plot, so that any zoom fits an int.
    int xOf(int64_t ns) const;
    int topOf(const LaneLayout::Band& band) const;
    /// At least a pixel wide.
    QRect rectOf(int64_t startNs, int64_t endNs, const LaneLayout::Band& band) const;
    /// Null if its lane is not shown.
    QRect rectOf(const Place& place) const;
    QRect rectOf(const Segment& segment) const;
    /// The part of the plot that a lane may be seen in.
    QRect areaOf(const LaneLayout::Band& band) const;

    /// Painting and pointing both use this, so what is pointed at is what was drawn.
    Resolution resolution() const;

    const LaneLayout::Entry* entryAt(int y) const;
    std::optional<Segment> segmentAt(const QPoint& point) const;
    std::optional<Segment> segmentAt(const Lane& lane, size_t row, int x) const;
    /// The time at a point, or the edge of a slice in its lane that is within a few pixels of that.
    int64_t snappedNsAt(const QPoint& point) const;
};

} // namespace gapline
