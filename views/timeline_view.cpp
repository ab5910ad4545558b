#include "views/timeline_view.h"

#include "views/item_text.h"

#include <QApplication>
#include <QMouseEvent>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>
#include <cmath>

namespace gapline {
namespace {

constexpr int kTitleColumns = 24;
constexpr double kZoomPerNotch = 1.4;
constexpr double kAnglePerNotch = 120;
constexpr double kPanShare = 0.1;

} // namespace

TimelineView::TimelineView(QWidget* parent) : QAbstractScrollArea(parent)
{
    setAccessibleName(tr("Timeline"));
    setFrameShape(QFrame::NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    viewport()->setMouseTracking(true);
    viewport()->setAttribute(Qt::WA_OpaquePaintEvent);
}

void TimelineView::setTimeline(std::shared_ptr<const Timeline> timeline)
{
    select(std::nullopt);
    m_scale.fit();
    verticalScrollBar()->setValue(0);
    updateTimeline(std::move(timeline));
}

void TimelineView::updateTimeline(std::shared_ptr<const Timeline> timeline)
{
    const std::shared_ptr<const Timeline> earlier = std::exchange(m_timeline, std::move(timeline));
    if (m_timeline)
        m_scale.setExtent(m_timeline->trace().startNs, m_timeline->trace().endNs);
    m_layout = m_timeline ? LaneLayout(m_timeline->lanes(), fontMetrics().height()) : LaneLayout();
    const bool hadSelection = m_selection.has_value();
    m_selection = m_selection && m_timeline ? m_timeline->sameItem(*earlier, *m_selection) : std::nullopt;
    relayout();
    if (hadSelection)
        emit selectionChanged();
}

QRect TimelineView::plotRect() const
{
    const QFontMetrics metrics = fontMetrics();
    return viewport()->rect().adjusted(kTitleColumns * metrics.horizontalAdvance('n'), metrics.height() + 12, 0, 0);
}

Scene TimelineView::scene() const
{
    return {*m_timeline, m_layout, m_scale, plotRect(), verticalScrollBar()->value()};
}

void TimelineView::relayout()
{
    const QRect plot = plotRect();
    m_scale.setWidth(plot.width());
    verticalScrollBar()->setRange(0, std::max(0, m_layout.height() - plot.height()));
    verticalScrollBar()->setPageStep(plot.height());
    verticalScrollBar()->setSingleStep(fontMetrics().height());
    redraw();
}

void TimelineView::redraw()
{
    m_isPictureStale = true;
    m_hovered = m_pointer && !m_isDragging ? itemAt(*m_pointer) : std::nullopt;
    viewport()->update();
}

void TimelineView::zoomBy(double factor)
{
    const QRect plot = plotRect();
    m_scale.zoom(factor, m_pointer && m_pointer->x() >= plot.left() ? m_pointer->x() - plot.left() : plot.width() / 2);
    QToolTip::hideText();
    redraw();
}

void TimelineView::zoomToFit()
{
    m_scale.fit();
    redraw();
}

void TimelineView::zoomToSelection()
{
    if (!m_selection)
        return;
    int64_t startNs = INT64_MAX;
    int64_t endNs = kNoTime;
    for (const Item& item : {*m_selection, m_timeline->partnerOf(*m_selection).value_or(*m_selection)}) {
        for (const Place& place : m_timeline->placesOf(item)) {
            startNs = std::min(startNs, place.startNs);
            endNs = std::max(endNs, place.endNs);
        }
    }
    if (startNs <= endNs)
        m_scale.show(startNs, endNs);
    redraw();
}

std::optional<Item> TimelineView::itemAt(const QPoint& point) const
{
    const QRect plot = plotRect();
    const int y = point.y() - plot.top() + verticalScrollBar()->value();
    const size_t laneIndex = m_layout.laneAt(y);
    if (!m_timeline || !plot.contains(point) || laneIndex >= m_timeline->lanes().size())
        return std::nullopt;
    const Lane& lane = m_timeline->lanes()[laneIndex];
    const size_t row = m_layout.rowAt(laneIndex, y);
    if (row >= lane.rows.size())
        return std::nullopt;
    const std::optional<size_t> position =
        lane.rows[row].pick(m_scale.nsAt(point.x() - plot.left() + 0.5), m_scale.nsPerPixel());
    return position ? std::optional(Timeline::itemAt(lane, row, *position)) : std::nullopt;
}

void TimelineView::select(const std::optional<Item>& item)
{
    if (std::exchange(m_selection, item) == item)
        return;
    viewport()->update();
    emit selectionChanged();
}

void TimelineView::hover(const std::optional<QPoint>& point)
{
    m_pointer = point;
    const std::optional<Item> item = point ? itemAt(*point) : std::nullopt;
    if (std::exchange(m_hovered, item) != item)
        viewport()->update();
    if (!item || !point)
        return QToolTip::hideText();
    // A tooltip guesses whether it is rich text, so names from a trace have to be escaped.
    const QString text = toQString(tooltipOf(*m_timeline, *item)).toHtmlEscaped();
    QToolTip::showText(viewport()->mapToGlobal(*point), "<p style='white-space:pre'>" + text + "</p>", viewport());
}

bool TimelineView::viewportEvent(QEvent* event)
{
    if (event->type() == QEvent::Leave)
        hover(std::nullopt);
    return QAbstractScrollArea::viewportEvent(event);
}

void TimelineView::changeEvent(QEvent* event)
{
    QAbstractScrollArea::changeEvent(event);
    if (event->type() == QEvent::FontChange || event->type() == QEvent::PaletteChange)
        updateTimeline(m_timeline);
}

void TimelineView::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(viewport());
    if (!m_timeline)
        return painter.fillRect(viewport()->rect(), palette().base());
    const Scene shown = scene();
    const QSize pixels = viewport()->size() * devicePixelRatioF();
    if (std::exchange(m_isPictureStale, false) || m_picture.size() != pixels) {
        if (m_picture.size() != pixels)
            m_picture = QPixmap(pixels);
        m_picture.setDevicePixelRatio(devicePixelRatioF());
        QPainter picture(&m_picture);
        picture.setFont(font());
        TimelinePainter(picture, shown, palette()).paintAll();
    }
    painter.drawPixmap(0, 0, m_picture);
    TimelinePainter overlay(painter, shown, palette());
    if (m_hovered)
        overlay.paintHover(*m_hovered);
    if (m_selection)
        overlay.paintSelection(*m_selection);
}

void TimelineView::resizeEvent(QResizeEvent* /*event*/)
{
    relayout();
}

void TimelineView::scrollContentsBy(int /*dx*/, int /*dy*/)
{
    redraw();
}

void TimelineView::wheelEvent(QWheelEvent* event)
{
    m_pointer = event->position().toPoint();
    if (m_pointer->x() < plotRect().left())
        return QAbstractScrollArea::wheelEvent(event);
    const QPointF notches = QPointF(event->angleDelta()) / kAnglePerNotch;
    const bool isSideways = std::abs(notches.x()) > std::abs(notches.y());
    if (!isSideways && !(event->modifiers() & Qt::ShiftModifier))
        return zoomBy(std::pow(kZoomPerNotch, notches.y()));
    m_scale.pan(-(isSideways ? notches.x() : notches.y()) * kPanShare * m_scale.width());
    redraw();
}

void TimelineView::mousePressEvent(QMouseEvent* event)
{
    if (event->button() == Qt::LeftButton || event->button() == Qt::MiddleButton)
        m_dragPoint = event->pos();
}

void TimelineView::mouseMoveEvent(QMouseEvent* event)
{
    if (!m_dragPoint)
        return hover(event->pos());
    const QPoint moved = event->pos() - *m_dragPoint;
    if (!m_isDragging && moved.manhattanLength() < QApplication::startDragDistance())
        return;
    m_isDragging = true;
    m_pointer = m_dragPoint = event->pos();
    viewport()->setCursor(Qt::ClosedHandCursor);
    QToolTip::hideText();
    m_scale.pan(-moved.x());
    verticalScrollBar()->setValue(verticalScrollBar()->value() - moved.y());
    redraw();
}

void TimelineView::mouseReleaseEvent(QMouseEvent* event)
{
    const bool wasClick = m_dragPoint && !m_isDragging && event->button() == Qt::LeftButton;
    m_dragPoint.reset();
    m_isDragging = false;
    viewport()->unsetCursor();
    if (wasClick)
        select(itemAt(event->pos()));
}

void TimelineView::mouseDoubleClickEvent(QMouseEvent* event)
{
    select(itemAt(event->pos()));
    zoomToSelection();
}

void TimelineView::keyPressEvent(QKeyEvent* event)
{
    const int key = event->key();
    const bool goesLeft = key == Qt::Key_A || key == Qt::Key_Left;
    if (goesLeft || key == Qt::Key_D || key == Qt::Key_Right) {
        m_scale.pan((goesLeft ? -kPanShare : kPanShare) * m_scale.width());
        redraw();
    } else if (key == Qt::Key_Escape) {
        select(std::nullopt);
    } else {
        QAbstractScrollArea::keyPressEvent(event);
    }
}

} // namespace gapline
