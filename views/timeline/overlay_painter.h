#pragma once

#include "model/analysis/explanation.h"
#include "model/timeline/path_lanes.h"
#include "views/timeline/scene.h"

#include <QPalette>

class QPainter;

namespace gapline {

/// Draws what follows the user, on top of the cached picture of a scene.
class OverlayPainter {
public:
    OverlayPainter(QPainter& painter, const Scene& scene, QPalette palette)
        : m_painter(painter), m_scene(scene), m_palette(std::move(palette))
    {
    }

    void paintNotes(const std::vector<Note>& notes);
    void paintRange(const TimeRange& range);
    /// Marks it, and fades everything else.
    void paintPath(const PathLanes& path);
    void paintLaneCursor(size_t lane);
    void paintHover(const Segment& segment);
    /// Lights up the calls and the host code that are responsible.
    void paintBlame(const Explanation& explanation);
    /// With the arrows that start and end at it.
    void paintSelection(const Segment& segment);

private:
    void paintOutline(const Item& item, const QColor& colour, int width);
    void paintOutline(const Place& place, const QColor& colour, int width);
    void paintArrow(const Item& from, const Item& to);
    void paintTag(const QString& text, int centreX, int top, const QColor& colour);

    QPainter& m_painter;
    const Scene& m_scene;
    QPalette m_palette;
};

} // namespace gapline
