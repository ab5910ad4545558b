#pragma once

#include "views/timeline/timeline_view.h"

namespace gapline {

/// Below the lanes and on their scale: a marker for each occurrence of each finding. The first problems have a row
/// each, and the others share one. A click on a marker selects that occurrence.
class MarkerStrip : public QWidget {
    Q_OBJECT

public:
    MarkerStrip(Session& session, TimelineView& view);

    /// Of an occurrence's marker, whether or not that is in view.
    QPoint positionOf(size_t finding, size_t occurrence) const;

protected:
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    struct Marker {
        size_t finding = 0;
        size_t occurrence = 0;
    };
    struct Row {
        size_t firstFinding = 0;
        size_t findingCount = 0;
        std::vector<Marker> markers;
        SliceRow times; ///< Its items are indices of markers.
    };

    void collect();
    int rowHeight() const { return fontMetrics().height() + 1; }
    void paintRow(QPainter& painter, const Row& row, int top) const;
    /// In the titles, the worst occurrence of the row's first finding.
    std::optional<Marker> markerAt(const QPoint& point) const;

    Session& m_session;
    TimelineView& m_view;
    std::shared_ptr<const std::vector<Row>> m_rows; ///< Null while they are collected.
    size_t m_rowCount = 0;
    LatestJob m_collecting;
};

} // namespace gapline
