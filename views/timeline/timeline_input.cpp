// TimelineView's mouse, wheel, touchpad and keys.

#include "model/timeline/item_text.h"
#include "views/style/look.h"
#include "views/timeline/timeline_painter.h"
#include "views/timeline/timeline_view.h"

#include <QApplication>
#include <QMenu>
#include <QMouseEvent>
#include <QScrollBar>
#include <QToolTip>
#include <cmath>

namespace gapline {
namespace {

constexpr double kZoomPerNotch = 1.4;
constexpr double kAnglePerNotch = 120;
constexpr double kPanShare = 0.1;

} // namespace

bool TimelineView::isOnHiddenCount(const QPoint& point) const
{
    return !m_choices.hidden.empty() && point.x() < plotRect().left() && point.y() < plotRect().top();
}

bool TimelineView::isOnFold(const QPoint& point) const
{
    const LaneLayout::Entry* entry = m_session.timeline() ? scene().entryAt(point.y()) : nullptr;
    return entry && TimelinePainter::foldRect(scene(), *entry, fontMetrics()).contains(point);
}

void TimelineView::hover(const std::optional<QPoint>& point)
{
    m_pointer = point;
    const std::optional<Segment> segment = point && m_session.timeline() ? scene().segmentAt(*point) : std::nullopt;
    if (std::exchange(m_hovered, segment) != segment)
        viewport()->update();
    const bool isOnSwitch = point && (isOnFold(*point) || isOnHiddenCount(*point));
    viewport()->setCursor(isOnSwitch ? Qt::PointingHandCursor : Qt::ArrowCursor);
    if (point && isOnHiddenCount(*point))
        return QToolTip::showText(viewport()->mapToGlobal(*point), tr("Click to show all lanes (Shift+H)"), viewport());
    if (!segment || !point)
        return QToolTip::hideText();
    QToolTip::showText(viewport()->mapToGlobal(*point),
                       plainTooltip(toQString(tooltipOf(*m_session.timeline(), *segment))), viewport());
}

bool TimelineView::viewportEvent(QEvent* event)
{
    if (event->type() == QEvent::Leave)
        hover(std::nullopt);
    if (const auto* gesture = dynamic_cast<QNativeGestureEvent*>(event);
        gesture && gesture->gestureType() == Qt::ZoomNativeGesture) {
        m_pointer = gesture->position().toPoint();
        zoomBy(std::exp(gesture->value()));
        return true;
    }
    return QAbstractScrollArea::viewportEvent(event);
}

void TimelineView::wheelEvent(QWheelEvent* event)
{
    m_pointer = event->position().toPoint();
    const QPointF notches = QPointF(event->angleDelta()) / kAnglePerNotch;
    // Two fingers move the view both ways, as they do a page. A wheel has only one way, and zooms.
    const bool isTouchpad =
        event->phase() != Qt::NoScrollPhase || event->deviceType() == QInputDevice::DeviceType::TouchPad;
    if (isTouchpad && !(event->modifiers() & Qt::ControlModifier)) {
        const QPoint pixels = event->pixelDelta().isNull() ? event->angleDelta() / 2 : event->pixelDelta();
        verticalScrollBar()->setValue(verticalScrollBar()->value() - pixels.y());
        return panBy(-static_cast<double>(pixels.x()) / m_scale.width());
    }
    if (m_pointer->x() < plotRect().left())
        return QAbstractScrollArea::wheelEvent(event);
    const bool isSideways = std::abs(notches.x()) > std::abs(notches.y());
    if (!isSideways && !(event->modifiers() & Qt::ShiftModifier))
        return zoomBy(std::pow(kZoomPerNotch, notches.y()));
    panBy(-(isSideways ? notches.x() : notches.y()) * kPanShare);
}

void TimelineView::mousePressEvent(QMouseEvent* event)
{
    if (event->button() == Qt::BackButton || event->button() == Qt::ForwardButton)
        return travel(event->button() == Qt::BackButton ? -1 : 1);
    if (!m_session.timeline())
        return;
    if (const LaneLayout::Entry* entry = scene().entryAt(event->pos().y()))
        m_lane = entry->lane;
    viewport()->update();
    if (event->button() == Qt::LeftButton || event->button() == Qt::MiddleButton)
        m_drag = Drag{event->pos(), scene().snappedNsAt(event->pos()),
                      event->button() == Qt::MiddleButton || (event->modifiers() & Qt::ShiftModifier) ||
                          event->pos().x() < plotRect().left()};
}

void TimelineView::mouseMoveEvent(QMouseEvent* event)
{
    if (!m_drag || !m_session.timeline())
        return hover(event->pos());
    const QPoint moved = event->pos() - m_drag->point;
    if (!m_drag->hasMoved && moved.manhattanLength() < QApplication::startDragDistance())
        return;
    m_drag->hasMoved = true;
    m_pointer = m_drag->point = event->pos();
    m_hovered.reset();
    QToolTip::hideText();
    if (m_drag->pans) {
        viewport()->setCursor(Qt::ClosedHandCursor);
        verticalScrollBar()->setValue(verticalScrollBar()->value() - moved.y());
        return panBy(-static_cast<double>(moved.x()) / m_scale.width());
    }
    const int64_t ns = scene().snappedNsAt(event->pos());
    m_draggedRange = TimeRange{std::min(ns, m_drag->anchorNs), std::max(ns, m_drag->anchorNs)};
    viewport()->update();
}

void TimelineView::mouseReleaseEvent(QMouseEvent* event)
{
    const std::optional<Drag> drag = std::exchange(m_drag, std::nullopt);
    viewport()->unsetCursor();
    if (const std::optional<TimeRange> range = std::exchange(m_draggedRange, std::nullopt))
        m_session.setRange(range->isEmpty() ? std::nullopt : range);
    viewport()->update();
    if (!drag || drag->hasMoved || event->button() != Qt::LeftButton || !m_session.timeline())
        return;
    if (isOnHiddenCount(event->pos()))
        return showAllLanes();
    const LaneLayout::Entry* entry = scene().entryAt(event->pos().y());
    if (entry && isOnFold(event->pos()))
        return toggle(&LaneChoices::unfolded, entry->lane);
    if (entry && m_session.timeline()->lanes()[entry->lane].isHeading())
        return toggleCollapsed();
    const std::optional<Segment> segment = scene().segmentAt(event->pos());
    m_session.selectSegment(segment);
    if (!segment && event->pos().x() >= plotRect().left())
        m_session.setRange(std::nullopt);
}

void TimelineView::mouseDoubleClickEvent(QMouseEvent* event)
{
    const std::optional<Segment> segment = m_session.timeline() ? scene().segmentAt(event->pos()) : std::nullopt;
    if (!segment)
        return mousePressEvent(event);
    m_session.selectSegment(segment);
    revealSelection(false);
}

void TimelineView::keyPressEvent(QKeyEvent* event)
{
    const int key = event->key();
    if (key == Qt::Key_Left || key == Qt::Key_Right)
        panBy(key == Qt::Key_Left ? -kPanShare : kPanShare);
    else if ((key == Qt::Key_Up || key == Qt::Key_Down) && m_session.timeline())
        moveLaneCursor(key == Qt::Key_Up ? -1 : 1);
    else
        QAbstractScrollArea::keyPressEvent(event);
}

void TimelineView::contextMenuEvent(QContextMenuEvent* event)
{
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    menu->addActions(actions());
    menu->popup(event->globalPos());
}

} // namespace gapline
