#pragma once

#include "views/lane_layout.h"
#include "views/look.h"
#include "views/time_scale.h"

#include <QPalette>
#include <QRect>

namespace gapline {

/// One view of a timeline: what is shown, and where. Titles are on the left and the ruler is on top.
struct Scene {
    const Timeline& timeline;
    const LaneLayout& layout;
    const TimeScale& scale;
    QRect plot; ///< Where slices go.
    int scrollY = 0;

    /// At least a pixel wide, and cut to a little more than the plot, so that any zoom fits an int.
    QRect rectOf(int64_t startNs, int64_t endNs, LaneLayout::Band band) const;
    QRect rectOf(const Place& place) const;
};

/// Draws a scene at a cost that follows its pixels.
class TimelinePainter {
public:
    TimelinePainter(QPainter& painter, const Scene& scene, QPalette palette);

    void paintAll();

    /// Overlays, for the top of a picture that paintAll has made.
    void paintHover(const Item& item);
    void paintSelection(const Item& item);

private:
    void paintRuler(const TimeScale::Ruler& ruler);
    void paintHeading(const Lane& lane, const QRect& rect);
    void paintTitle(const Lane& lane, size_t laneIndex);
    void paintRow(const Lane& lane, size_t row, LaneLayout::Band band);
    void paintDepth(const Lane& lane, LaneLayout::Band band);
    void paintDense(const QRect& rect, Look look, double share);
    void paintWaiting(const Command& command, int64_t startNs, int64_t endNs, LaneLayout::Band band);
    void paintLabel(const QRect& rect, Look look, const std::string& name, int64_t durationNs);
    void paintOutline(const QRect& rect, const QColor& colour, int width);
    void paintArrow(const QPointF& from, const QPointF& to);
    QColor shade(double strength) const;

    QPainter& m_painter;
    const Scene& m_scene;
    QPalette m_palette;
    VisibleRange m_range;
};

} // namespace gapline
