#pragma once

#include "views/timeline/timeline_view.h"

namespace gapline {

/// The whole run above the timeline: its parts, how busy the devices were, and what is in view. A click on a part
/// zooms to it, and a click or a drag below goes there.
class RunStrip : public QWidget {
    Q_OBJECT

public:
    RunStrip(Session& session, TimelineView& view);

    QRect rectOf(const Part& part) const;

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    QRect plotRect() const;
    const Part* partAt(const QPoint& point) const;
    void paintParts(QPainter& painter) const;
    int64_t nsAt(int x) const;
    int xOf(int64_t ns) const;
    void measure();

    Session& m_session;
    TimelineView& m_view;
    std::vector<double> m_shares; ///< Of each column of pixels, in which the devices were busy.
    LatestJob m_measuring;
    std::optional<int> m_pressX;
    std::optional<int> m_dragX; ///< While a part to zoom to is being drawn.
    bool m_movesBox = false;
};

} // namespace gapline
