#include "views/timeline_painter.h"

#include "model/base/text.h"
#include "views/item_text.h"

#include <QPainter>
#include <QPainterPath>
#include <cmath>

namespace gapline {
namespace {

constexpr int kOverhang = 8;
constexpr int kTextPadding = 4;
constexpr int kMinLabelWidth = 28;
constexpr int kTitleMargin = 10;
constexpr double kFaintest = 0.3;

/// The stage in which a command did most of its waiting.
Look mainWait(const Command& command)
{
    if (!command.has(Submit) || !command.has(Start))
        return Look::Unknown;
    const bool wasQueuedLonger =
        command.has(Queued) && command.ns[Submit] - command.ns[Queued] > command.ns[Start] - command.ns[Submit];
    return wasQueuedLonger ? Look::QueuedToSubmit : Look::SubmitToStart;
}

} // namespace

QRect Scene::rectOf(int64_t startNs, int64_t endNs, LaneLayout::Band band) const
{
    const auto pixel = [&](int64_t ns) {
        return plot.left() +
               static_cast<int>(std::floor(std::clamp<double>(scale.xOf(ns), -kOverhang, plot.width() + kOverhang)));
    };
    const int left = pixel(startNs);
    return {left, plot.top() + band.top - scrollY, std::max(1, pixel(endNs) - left), band.height};
}

QRect Scene::rectOf(const Place& place) const
{
    return rectOf(place.startNs, place.endNs, layout.row(place.lane, place.row));
}

TimelinePainter::TimelinePainter(QPainter& painter, const Scene& scene, QPalette palette)
    : m_painter(painter), m_scene(scene), m_palette(std::move(palette)), m_range(scene.scale.visibleRange())
{
}

QColor TimelinePainter::shade(double strength) const
{
    return blend(m_palette.color(QPalette::Base), m_palette.color(QPalette::Text), strength);
}

void TimelinePainter::paintAll()
{
    const QRect& plot = m_scene.plot;
    const QRect belowRuler(0, plot.top(), plot.right() + 1, plot.height());
    const TimeScale::Ruler ruler = m_scene.scale.ruler();
    m_painter.fillRect(plot, shade(0));
    for (const TimeScale::Tick& tick : ruler.ticks) {
        if (!tick.label.empty())
            m_painter.fillRect(plot.left() + static_cast<int>(std::floor(tick.x)), plot.top(), 1, plot.height(),
                               shade(0.06));
    }
    m_painter.fillRect(0, plot.top(), plot.left(), plot.height(), shade(0.025));
    m_painter.fillRect(plot.left() - 1, plot.top(), 1, plot.height(), shade(0.16));

    const std::vector<Lane>& lanes = m_scene.timeline.lanes();
    const LaneLayout& layout = m_scene.layout;
    for (size_t i = layout.laneAt(m_scene.scrollY);
         i < lanes.size() && layout.lane(i).top < m_scene.scrollY + plot.height(); ++i) {
        const Lane& lane = lanes[i];
        const QRect rect(0, plot.top() + layout.lane(i).top - m_scene.scrollY, belowRuler.width(),
                         layout.lane(i).height);
        m_painter.setClipRect(belowRuler);
        if (lane.kind == LaneKind::Process || lane.kind == LaneKind::Device) {
            paintHeading(lane, rect);
            continue;
        }
        if (layout.opensTrack(i))
            m_painter.fillRect(0, rect.top(), rect.width(), 1, shade(0.11));
        if (i + 1 == lanes.size())
            m_painter.fillRect(0, rect.bottom() + 1, rect.width(), 1, shade(0.11));
        paintTitle(lane, i);
        m_painter.setClipRect(plot);
        if (lane.kind == LaneKind::Depth)
            paintDepth(lane, layout.row(i, 0));
        for (size_t row = 0; row < lane.rows.size(); ++row)
            paintRow(lane, row, layout.row(i, row));
    }
    m_painter.setClipping(false);
    paintRuler(ruler);
}

void TimelinePainter::paintRuler(const TimeScale::Ruler& ruler)
{
    const QRect& plot = m_scene.plot;
    const int height = plot.top();
    m_painter.fillRect(0, 0, plot.right() + 1, height, shade(0));
    m_painter.fillRect(0, height - 1, plot.right() + 1, 1, shade(0.25));
    m_painter.setPen(shade(0.75));
    m_painter.drawText(QRect(0, 0, plot.left() - kTitleMargin, height - 4), Qt::AlignRight | Qt::AlignVCenter,
                       toQString(ruler.base));
    for (const TimeScale::Tick& tick : ruler.ticks) {
        const int x = plot.left() + static_cast<int>(std::floor(tick.x));
        const int length = tick.label.empty() ? 4 : height - 6;
        if (x < plot.left())
            continue;
        m_painter.fillRect(x, height - length, 1, length, shade(0.25));
        const QString label = toQString(tick.label);
        if (x + kTextPadding + m_painter.fontMetrics().horizontalAdvance(label) <= plot.right())
            m_painter.drawText(QRect(x + kTextPadding, 0, plot.right() - x, height - 4), Qt::AlignVCenter, label);
    }
}

void TimelinePainter::paintHeading(const Lane& lane, const QRect& rect)
{
    m_painter.fillRect(rect, shade(0.08));
    const QFont normal = m_painter.font();
    QFont bold = normal;
    bold.setBold(true);
    m_painter.setFont(bold);
    m_painter.setPen(shade(1));
    QRect used;
    const QString title =
        m_painter.fontMetrics().elidedText(toQString(lane.title), Qt::ElideMiddle, rect.width() * 2 / 3);
    m_painter.drawText(rect.adjusted(kTitleMargin, 0, 0, 0), Qt::AlignVCenter, title, &used);
    m_painter.setFont(normal);
    m_painter.setPen(shade(0.7));
    m_painter.drawText(rect.adjusted(used.right() + kTitleMargin, 0, 0, 0), Qt::AlignVCenter, toQString(lane.subtitle));
}

void TimelinePainter::paintTitle(const Lane& lane, size_t laneIndex)
{
    const LaneLayout::Band band = m_scene.layout.row(laneIndex, 0);
    QRect rect(2 * kTitleMargin, m_scene.plot.top() + band.top - m_scene.scrollY,
               m_scene.plot.left() - 3 * kTitleMargin, band.height);
    const QFontMetrics metrics = m_painter.fontMetrics();
    const QString subtitle = toQString(lane.subtitle);
    m_painter.setPen(shade(0.6));
    if (lane.kind == LaneKind::Depth) {
        const std::string peak = "up to " + formatCount(lane.depth.peakIn(m_range.fromNs, m_range.toNs));
        m_painter.drawText(rect, Qt::AlignRight | Qt::AlignBottom, toQString(peak));
        rect.setHeight(metrics.height());
    }
    m_painter.drawText(rect, Qt::AlignRight | Qt::AlignVCenter, subtitle);
    m_painter.setPen(shade(lane.kind == LaneKind::Running ? 0.6 : 1));
    const int room = rect.width() - metrics.horizontalAdvance(subtitle) - kTextPadding;
    m_painter.drawText(rect, Qt::AlignVCenter, metrics.elidedText(toQString(lane.title), Qt::ElideRight, room));
}

void TimelinePainter::paintRow(const Lane& lane, size_t row, LaneLayout::Band band)
{
    const Timeline& timeline = m_scene.timeline;
    for (const SliceRow::Run& run : lane.rows[row].runsIn(m_range)) {
        const Item item = Timeline::itemAt(lane, row, run.longest);
        const QRect rect = m_scene.rectOf(run.startNs, run.endNs, band);
        const Command* waiter = lane.kind == LaneKind::Waiting ? &timeline.trace().commands[item.index] : nullptr;
        const Look look = waiter ? mainWait(*waiter) : lookOf(timeline, item);
        const double busyPixels = static_cast<double>(run.busyNs) / m_scene.scale.nsPerPixel();
        if (run.count > 1) {
            paintDense(rect, look,
                       static_cast<double>(run.busyNs) /
                           static_cast<double>(std::max<int64_t>(1, run.endNs - run.startNs)));
        } else if (busyPixels < 1 && look != Look::Marker && look != Look::FailedCall) {
            m_painter.fillRect(rect,
                               blend(shade(0), colourOf(look), kFaintest + (1 - kFaintest) * std::sqrt(busyPixels)));
        } else if (waiter) {
            paintWaiting(*waiter, run.startNs, run.endNs, band);
        } else {
            paintLook(m_painter, rect, look);
            if (rect.width() >= kMinLabelWidth && lane.kind != LaneKind::Tracer)
                paintLabel(rect, look, labelOf(timeline, item), run.busyNs);
        }
    }
}

/// Many slices in a few pixels: solid as far up as they fill the time, so that a fifth does not look like all.
void TimelinePainter::paintDense(const QRect& rect, Look look, double share)
{
    const int solid = qRound(rect.height() * share);
    m_painter.fillRect(rect, blend(shade(0), colourOf(look), kFaintest));
    m_painter.fillRect(rect.left(), rect.bottom() + 1 - solid, rect.width(), solid, colourOf(look));
}

void TimelinePainter::paintWaiting(const Command& command, int64_t startNs, int64_t endNs, LaneLayout::Band band)
{
    const auto paintStage = [&](int64_t fromNs, int64_t toNs, Look look, const char* name) {
        const QRect rect = m_scene.rectOf(fromNs, toNs, band);
        if (fromNs < toNs)
            paintLook(m_painter, rect, look);
        if (rect.width() >= kMinLabelWidth)
            paintLabel(rect, look, name, toNs - fromNs);
    };
    if (!command.has(Submit))
        return paintStage(startNs, endNs, Look::Unknown, command.has(Start) ? "waiting" : "unfinished");
    paintStage(startNs, command.ns[Submit], Look::QueuedToSubmit, "queued");
    paintStage(command.ns[Submit], endNs, Look::SubmitToStart, "submitted");
}

void TimelinePainter::paintLabel(const QRect& rect, Look look, const std::string& name, int64_t durationNs)
{
    const QRect room =
        (rect & m_scene.plot.adjusted(0, -rect.height(), 0, rect.height())).adjusted(kTextPadding, 0, -kTextPadding, 0);
    const QFontMetrics metrics = m_painter.fontMetrics();
    const auto fits = [&](const QString& text) { return metrics.horizontalAdvance(text) <= room.width(); };
    const QString duration = toQString(formatDuration(durationNs));
    QString text = toQString(name) + "  " + duration;
    // A wait's colour says what it is, so its length matters more than its name.
    const bool isWait = look == Look::QueuedToSubmit || look == Look::SubmitToStart || look == Look::Idle;
    if (!fits(text) && isWait) {
        text = fits(duration) ? duration : QString();
    } else if (!fits(text)) {
        text = toQString(name);
        if (!fits(text) && text.startsWith("clEnqueue"))
            text.remove(0, 9);
        text = metrics.elidedText(text, Qt::ElideRight, room.width());
    }
    m_painter.setPen(textColourOn(look));
    if (text.size() > 2)
        m_painter.drawText(room, Qt::AlignCenter, text);
}

void TimelinePainter::paintDepth(const Lane& lane, LaneLayout::Band band)
{
    const uint32_t peak = lane.depth.peakIn(m_range.fromNs, m_range.toNs);
    for (const DepthSeries::Step& step : lane.depth.stepsIn(m_range)) {
        QRect rect = m_scene.rectOf(step.startNs, step.endNs, band);
        rect.setTop(
            rect.bottom() + 1 -
            std::max(1, qRound(rect.height() * std::min(1.0, static_cast<double>(step.depth) / std::max(peak, 1U)))));
        m_painter.fillRect(rect, shade(0.18));
        m_painter.fillRect(rect.left(), rect.top(), rect.width(), 1, shade(0.45));
    }
}

void TimelinePainter::paintOutline(const QRect& rect, const QColor& colour, int width)
{
    m_painter.setPen(QPen(colour, width, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
    m_painter.setBrush(Qt::NoBrush);
    m_painter.drawRect(rect.adjusted(0, 0, width - 2, width - 2));
}

void TimelinePainter::paintHover(const Item& item)
{
    m_painter.setClipRect(m_scene.plot);
    for (const Place& place : m_scene.timeline.placesOf(item))
        paintOutline(m_scene.rectOf(place), shade(0.85), 1);
}

void TimelinePainter::paintArrow(const QPointF& from, const QPointF& to)
{
    constexpr double kHeadLength = 8;
    constexpr double kHeadHalfWidth = 4;
    const QPointF neck = to - QPointF(0, kHeadLength);
    const double bend = (neck.y() - from.y()) / 2;
    QPainterPath curve(from);
    curve.cubicTo(from + QPointF(0, bend), neck - QPointF(0, bend), neck);

    m_painter.save();
    m_painter.setRenderHint(QPainter::Antialiasing);
    m_painter.strokePath(curve, QPen(shade(0), 3.5));
    m_painter.strokePath(curve, QPen(shade(1), 1.5));
    m_painter.setPen(Qt::NoPen);
    m_painter.setBrush(shade(1));
    m_painter.drawEllipse(from, 2.5, 2.5);
    m_painter.drawPolygon(QPolygonF({to, neck - QPointF(kHeadHalfWidth, 0), neck + QPointF(kHeadHalfWidth, 0)}));
    m_painter.restore();
}

void TimelinePainter::paintSelection(const Item& item)
{
    const Timeline& timeline = m_scene.timeline;
    const std::optional<Item> partner = timeline.partnerOf(item);
    m_painter.setClipRect(m_scene.plot);
    const auto outline = [&](const Item& shown, int width) {
        std::vector<Place> places = timeline.placesOf(shown);
        for (const Place& place : places) {
            if (timeline.lanes()[place.lane].kind == LaneKind::Depth)
                paintWaiting(timeline.trace().commands[shown.index], place.startNs, place.endNs,
                             m_scene.layout.row(place.lane, 0));
            paintOutline(m_scene.rectOf(place), shade(1), width);
        }
        return places;
    };
    std::vector<Place> call = outline(item, 2);
    std::vector<Place> command = partner ? outline(*partner, 1) : std::vector<Place>();
    if (item.kind == Item::Command)
        std::swap(call, command);
    if (call.empty() || command.empty())
        return;

    // From the moment of queueing inside the call, to where the command runs.
    const int64_t queuedNs = std::clamp(command.front().startNs, call[0].startNs, call[0].endNs);
    const QRect from = m_scene.rectOf({call[0].lane, call[0].row, queuedNs, queuedNs});
    const QRect to = m_scene.rectOf(command.back());
    paintArrow(QPointF(from.left() + 0.5, from.bottom() + 1), QPointF(to.left() + 0.5, to.top()));
}

} // namespace gapline
