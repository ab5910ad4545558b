#pragma once

#include "views/style/look.h"
#include "views/timeline/scene.h"

#include <QPalette>

namespace gapline {

/// Draws a scene: its ruler, the lanes' titles and graphs, and through a SlicePainter their slices.
class TimelinePainter {
public:
    TimelinePainter(QPainter& painter, const Scene& scene, QPalette palette);

    void paintAll(size_t hiddenCount);

    /// Where a process's heading has the switch for its quiet threads. Empty if it has none.
    static QRect foldRect(const Scene& scene, const LaneLayout::Entry& entry, const QFontMetrics& metrics);

private:
    void paintRuler(const TimeScale::Ruler& ruler, size_t hiddenCount);
    void paintLane(const LaneLayout::Entry& entry);
    void paintHeading(const LaneLayout::Entry& entry, const QRect& rect);
    void paintCausesInView(const Lane& lane, const QRect& room);
    bool hasEstimatesInView(size_t heading) const;
    void paintTitle(const Lane& lane, const LaneLayout::Entry& entry);
    void paintLevels(const Lane& lane, const LaneLayout::Band& band);
    QColor shade(double strength) const;

    QPainter& m_painter;
    const Scene& m_scene;
    QPalette m_palette;
    QColor m_base;
    VisibleRange m_range;
};

} // namespace gapline
