#pragma once

#include "model/timeline/path_lanes.h"
#include "views/session/session.h"
#include "views/timeline/scene.h"

#include <QAbstractScrollArea>
#include <QPixmap>

namespace gapline {

/// The swimlanes: one widget that paints, zooms, pans, measures and selects. Hover and selection are overlays on a
/// cached picture. timeline_input.cpp has its mouse and keys, and timeline_selection.cpp how it goes to what is
/// selected.
class TimelineView : public QAbstractScrollArea {
    Q_OBJECT

public:
    explicit TimelineView(Session& session);

    const TimeScale& scale() const { return m_scale; }
    const LaneLayout& laneLayout() const { return m_layout; }
    /// Only while there is a timeline. In the viewport's coordinates.
    Scene scene() const;
    QRect plotRect() const;

    /// About the pointer, or else the selection, or else the middle.
    void zoomBy(double factor);
    /// In widths of the view.
    void panBy(double share);
    void centreOn(int64_t ns);
    void zoomToAll();
    /// For a trace that has just been loaded. It zooms to a few rounds, unless the user has zoomed.
    void showFirstView();
    /// From edge to edge.
    void zoomTo(const TimeRange& range);
    /// The part that matters most. Empty until the trace is analysed, as is the next.
    TimeRange mainPart() const;
    /// The loop in the middle of the view, or else the main one. Null if the run has none.
    const Part* loopInView() const;
    /// Of that loop. Empty if there is none.
    TimeRange typicalRound() const;
    /// Of the session's range, or else of the whole run.
    void setShowsPath(bool shows);
    /// Null unless it is shown.
    const PathLanes* path() const { return m_path.get(); }
    /// To the range, or else to the selection with what belongs to it. From there, or with neither, to the whole run.
    void zoomToFit();
    /// Through the views that jumps have left, as a browser does.
    void travel(int direction);

    /// The segment before or after the selected one in its row.
    void selectNeighbour(int direction);
    /// The segment of a gap before or after the selection, or else the first in view.
    void selectInGaps(int direction);
    /// Along an arrow. Pressed again at its end with nowhere to go, it takes the next arrow from where it started.
    void followArrow(int direction);
    /// Makes the selection the range, or widens the range to it.
    void measureSelection(bool widens);

    /// These act on the lane of the last click or key.
    void toggleCollapsed();
    void togglePinned();
    void hideLane();
    void showAllLanes();

signals:
    void viewChanged();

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
    void contextMenuEvent(QContextMenuEvent* event) override;

private:
    struct Stop {
        TimeScale scale;
        int scrollY = 0;
        std::optional<Segment> selection;
    };
    struct Drag {
        QPoint point;
        int64_t anchorNs = 0;
        bool pans = false;
        bool hasMoved = false;
    };

    void takeTimeline(bool isAnotherTrace);
    void relayout();
    void findPath();
    void redraw();
    void remember();
    TimeRange surroundingsOf(const Item& item) const;
    void revealSelection(bool keepsZoom);
    void revealSegment();
    void selectInLane(size_t lane, int64_t ns);
    void scrollToLane(size_t lane);
    void moveLaneCursor(int direction);
    void toggle(std::set<LaneChoices::Key> LaneChoices::*choice, size_t lane);
    bool isOnHiddenCount(const QPoint& point) const;
    bool isOnFold(const QPoint& point) const;
    void hover(const std::optional<QPoint>& point);

    Session& m_session;
    LaneChoices m_choices;
    LaneLayout m_layout;
    TimeScale m_scale;
    QPixmap m_picture;
    bool m_isPictureStale = true;
    std::optional<size_t> m_lane;
    std::optional<Segment> m_hovered;
    std::optional<QPoint> m_pointer;
    std::optional<Drag> m_drag;
    std::optional<TimeRange> m_draggedRange;
    std::array<std::vector<Stop>, 2> m_history; ///< Behind, and ahead.
    std::vector<Item> m_otherArrows;
    bool m_showsPath = false;
    std::shared_ptr<const PathLanes> m_path;
    LatestJob m_findingPath;
};

} // namespace gapline
