#include "views/timeline/timeline_view.h"

#include "model/timeline/focus.h"
#include "views/timeline/overlay_painter.h"
#include "views/timeline/timeline_painter.h"

#include <QEvent>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>

namespace gapline {
namespace {

constexpr int kTitleColumns = 22;
constexpr size_t kMaxHistory = 200;

} // namespace

TimelineView::TimelineView(Session& session) : m_session(session)
{
    setAccessibleName(tr("Timeline"));
    setFrameShape(QFrame::NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    viewport()->setMouseTracking(true);
    viewport()->setAttribute(Qt::WA_OpaquePaintEvent);
    connect(&session, &Session::timelineChanged, this, &TimelineView::takeTimeline);
    for (const auto changed :
         {&Session::selectionChanged, &Session::insightChanged, &Session::rangeChanged, &Session::notesChanged})
        connect(&session, changed, viewport(), qOverload<>(&QWidget::update));
    connect(&session, &Session::rangeChanged, this, &TimelineView::findPath);
    connect(&session, &Session::rangeFramed, this, &TimelineView::zoomTo);
    connect(&session, &Session::selectionRevealed, this, [this] { revealSelection(false); });
    connect(&session, &Session::segmentRevealed, this, &TimelineView::revealSegment);
    connect(&session, &Session::rangeRevealed, this, [this](const TimeRange& wanted) {
        const Trace& trace = m_session.timeline()->trace();
        const auto inTrace = [&](int64_t ns) { return std::clamp(ns, trace.startNs, trace.endNs); };
        // A moment keeps the zoom, unless that shows the whole run.
        const int64_t marginNs =
            wanted.startNs < wanted.endNs
                ? 0
                : std::min((m_scale.nsAt(m_scale.width()) - m_scale.nsAt(0)) / 3, (trace.endNs - trace.startNs) / 50);
        remember();
        m_scale.show(inTrace(wanted.startNs) - marginNs, inTrace(wanted.endNs) + marginNs);
        redraw();
    });
}

void TimelineView::takeTimeline(bool isAnotherTrace)
{
    m_lane.reset();
    m_hovered.reset();
    m_otherArrows.clear();
    if (isAnotherTrace) {
        m_choices = {};
        m_history = {};
        m_scale.fit();
    }
    for (std::vector<Stop>& stops : m_history) {
        for (Stop& stop : stops)
            stop.selection.reset();
    }
    if (const auto& timeline = m_session.timeline())
        m_scale.setExtent(timeline->trace().startNs, timeline->trace().endNs);
    relayout();
    findPath();
    if (isAnotherTrace)
        verticalScrollBar()->setValue(0);
}

QRect TimelineView::plotRect() const
{
    const QFontMetrics metrics = fontMetrics();
    return viewport()->rect().adjusted(kTitleColumns * metrics.horizontalAdvance('n'), metrics.height() + 8, 0, 0);
}

Scene TimelineView::scene() const
{
    return {*m_session.timeline(), m_layout, m_scale, plotRect(), verticalScrollBar()->value()};
}

void TimelineView::relayout()
{
    resizeEvent(nullptr);
}

void TimelineView::resizeEvent(QResizeEvent* /*event*/)
{
    const QRect plot = plotRect();
    m_layout = m_session.timeline()
                   ? LaneLayout(m_session.timeline()->lanes(), m_choices, fontMetrics().height(), plot.height() - 1)
                   : LaneLayout();
    m_scale.setWidth(plot.width());
    verticalScrollBar()->setRange(0, std::max(0, m_layout.height() - plot.height()));
    verticalScrollBar()->setPageStep(plot.height() - m_layout.pinnedHeight());
    verticalScrollBar()->setSingleStep(fontMetrics().height());
    redraw();
}

void TimelineView::redraw()
{
    m_isPictureStale = true;
    m_hovered = m_pointer && !m_drag && m_session.timeline() ? scene().segmentAt(*m_pointer) : std::nullopt;
    viewport()->update();
    emit viewChanged();
}

void TimelineView::zoomBy(double factor)
{
    const QRect plot = plotRect();
    double x = plot.width() / 2.0;
    if (m_pointer && m_pointer->x() >= plot.left()) {
        x = m_pointer->x() - plot.left();
    } else if (m_session.selection()) {
        const TimeRange extent = m_session.segment()->range;
        const double middle = m_scale.xOf(extent.startNs + extent.lengthNs() / 2);
        x = middle >= 0 && middle <= plot.width() ? middle : x;
    }
    m_scale.zoom(factor, x);
    QToolTip::hideText();
    redraw();
}

void TimelineView::panBy(double share)
{
    m_scale.pan(share * m_scale.width());
    redraw();
}

void TimelineView::centreOn(int64_t ns)
{
    panBy(m_scale.xOf(ns) / m_scale.width() - 0.5);
}

void TimelineView::remember()
{
    std::vector<Stop>& behind = m_history[0];
    if (behind.size() == kMaxHistory)
        behind.erase(behind.begin());
    behind.push_back({m_scale, verticalScrollBar()->value(), m_session.segment()});
    m_history[1].clear();
}

void TimelineView::travel(int direction)
{
    std::vector<Stop>& from = m_history[direction > 0];
    if (from.empty())
        return;
    m_history[direction < 0].push_back({m_scale, verticalScrollBar()->value(), m_session.segment()});
    const Stop stop = from.back();
    from.pop_back();
    m_scale = stop.scale;
    m_scale.setExtent(m_session.timeline()->trace().startNs, m_session.timeline()->trace().endNs);
    m_session.selectSegment(stop.selection);
    verticalScrollBar()->setValue(stop.scrollY);
    resizeEvent(nullptr);
}

void TimelineView::zoomToAll()
{
    remember();
    m_scale.fit();
    redraw();
}

void TimelineView::showFirstView()
{
    if (m_scale.isFitted() && m_session.isReady())
        zoomTo(firstViewOf(m_session.timeline()->profile()));
}

void TimelineView::zoomTo(const TimeRange& range)
{
    if (range.isEmpty() || m_scale.frames(range))
        return;
    remember();
    m_scale.frame(range);
    redraw();
}

TimeRange TimelineView::mainPart() const
{
    return m_session.isReady() ? focusOf(m_session.timeline()->profile()) : TimeRange{0, 0};
}

const Part* TimelineView::loopInView() const
{
    if (!m_session.isReady())
        return nullptr;
    const Profile& profile = m_session.timeline()->profile();
    const Part* part = m_scale.isFitted() ? nullptr : partAt(profile.parts, m_scale.nsAt(m_scale.width() / 2.0));
    return part && part->kind == Part::Steady ? part : mainLoopOf(profile);
}

TimeRange TimelineView::typicalRound() const
{
    const Part* loop = loopInView();
    return loop ? loop->typicalRound : TimeRange{0, 0};
}

void TimelineView::setShowsPath(bool shows)
{
    m_showsPath = shows;
    findPath();
}

void TimelineView::findPath()
{
    m_findingPath.cancel();
    if (std::exchange(m_path, nullptr))
        redraw();
    if (!m_showsPath || !m_session.isReady())
        return;
    const auto work = [this, timeline = m_session.timeline(),
                       range = m_session.range()](const Job& job) -> LatestJob::Delivery {
        return
            [this, path = std::make_shared<const PathLanes>(*timeline, range.value_or(timeline->profile().work), job)] {
                m_path = path;
                redraw();
            };
    };
    m_findingPath.start(tr("Finding the critical path"), work,
                        [this](const QString& message) { emit m_session.failed(message); });
}

void TimelineView::toggle(std::set<LaneChoices::Key> LaneChoices::*choice, size_t lane)
{
    const LaneChoices::Key key = LaneChoices::keyOf(m_session.timeline()->lanes()[lane]);
    if ((m_choices.*choice).erase(key) == 0)
        (m_choices.*choice).insert(key);
    relayout();
}

void TimelineView::toggleCollapsed()
{
    if (m_lane)
        toggle(&LaneChoices::collapsed, *(m_lane = m_session.timeline()->lanes()[*m_lane].heading));
}

void TimelineView::togglePinned()
{
    if (m_lane && !m_session.timeline()->lanes()[*m_lane].isHeading())
        toggle(&LaneChoices::pinned, *m_lane);
}

void TimelineView::hideLane()
{
    if (m_lane)
        toggle(&LaneChoices::hidden, *std::exchange(m_lane, std::nullopt));
}

void TimelineView::showAllLanes()
{
    m_choices.hidden.clear();
    m_choices.collapsed.clear();
    for (const Lane& lane : m_session.timeline()->lanes()) {
        if (lane.quietCount > 0)
            m_choices.unfolded.insert(LaneChoices::keyOf(lane));
    }
    relayout();
}

void TimelineView::changeEvent(QEvent* event)
{
    QAbstractScrollArea::changeEvent(event);
    if (event->type() == QEvent::FontChange || event->type() == QEvent::PaletteChange)
        relayout();
}

void TimelineView::scrollContentsBy(int /*dx*/, int /*dy*/)
{
    redraw();
}

void TimelineView::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(viewport());
    if (!m_session.timeline())
        return painter.fillRect(viewport()->rect(), palette().base());
    const Scene shown = scene();
    const QSize pixels = viewport()->size() * devicePixelRatioF();
    if (std::exchange(m_isPictureStale, false) || m_picture.size() != pixels) {
        if (m_picture.size() != pixels)
            m_picture = QPixmap(pixels);
        m_picture.setDevicePixelRatio(devicePixelRatioF());
        QPainter picture(&m_picture);
        picture.setFont(font());
        TimelinePainter(picture, shown, palette()).paintAll(m_choices.hidden.size());
        if (m_path)
            OverlayPainter(picture, shown, palette()).paintPath(*m_path);
    }
    painter.drawPixmap(0, 0, m_picture);
    OverlayPainter overlay(painter, shown, palette());
    overlay.paintNotes(m_session.notes());
    if (const std::optional<TimeRange>& range = m_draggedRange ? m_draggedRange : m_session.range())
        overlay.paintRange(*range);
    if (m_lane)
        overlay.paintLaneCursor(*m_lane);
    if (m_hovered)
        overlay.paintHover(*m_hovered);
    if (const Session::Insight* insight = m_session.insight())
        overlay.paintBlame(insight->explanation);
    if (m_session.selection())
        overlay.paintSelection(*m_session.segment());
}

} // namespace gapline
