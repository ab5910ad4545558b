#pragma once

#include "views/timeline_painter.h"

#include <QAbstractScrollArea>
#include <QPixmap>
#include <memory>

namespace gapline {

/// The swimlanes: one widget that paints, zooms, pans and selects. Hover and selection are overlays on a cached
/// picture.
class TimelineView : public QAbstractScrollArea {
    Q_OBJECT

public:
    explicit TimelineView(QWidget* parent = nullptr);

    /// Shows another trace, whole and with nothing selected. It may be null.
    void setTimeline(std::shared_ptr<const Timeline> timeline);
    /// Shows a later load of the same trace, and keeps the view and the selection.
    void updateTimeline(std::shared_ptr<const Timeline> timeline);

    const std::shared_ptr<const Timeline>& timeline() const { return m_timeline; }
    const std::optional<Item>& selection() const { return m_selection; }
    const TimeScale& scale() const { return m_scale; }

    /// In the viewport's coordinates.
    QRect plotRect() const;
    QRect rectOf(const Place& place) const { return scene().rectOf(place); }

    /// About the pointer, or about the middle if the pointer is elsewhere.
    void zoomBy(double factor);
    void zoomToFit();
    /// With its call or its command.
    void zoomToSelection();

signals:
    void selectionChanged();

protected:
    bool viewportEvent(QEvent* event) override;
    void changeEvent(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void scrollContentsBy(int dx, int dy) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    Scene scene() const;
    std::optional<Item> itemAt(const QPoint& point) const;
    void select(const std::optional<Item>& item);
    void hover(const std::optional<QPoint>& point);
    void relayout();
    void redraw();

    std::shared_ptr<const Timeline> m_timeline;
    LaneLayout m_layout;
    TimeScale m_scale;
    QPixmap m_picture;
    bool m_isPictureStale = true;
    std::optional<Item> m_selection;
    std::optional<Item> m_hovered;
    std::optional<QPoint> m_pointer;
    std::optional<QPoint> m_dragPoint;
    bool m_isDragging = false;
};

} // namespace gapline
