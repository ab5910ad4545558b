#include "views/timeline/timeline_painter.h"

#include "model/base/statistics.h"
#include "model/base/text.h"
#include "views/timeline/slice_painter.h"

#include <QPainter>

#include <cmath>

namespace gapline {
namespace {

constexpr int kTextPadding = 4;
constexpr int kTitleMargin = 10;

QString foldText(const Lane& heading, bool isUnfolded)
{
    const QString threads = toQString(formatCount(heading.quietCount, "quiet thread"));
    return isUnfolded ? QObject::tr("Hide %1").arg(threads) : QObject::tr("Show %1").arg(threads);
}

/// Of the slices that reach into the range.
MixIndex::Mix mixInView(const MixIndex& index, const SliceRow& row, const VisibleRange& range)
{
    size_t end = row.firstEndingFrom(range.toNs);
    if (end < row.size() && row.startNs(end) < range.toNs)
        ++end;
    return index.mixOf(row.firstEndingFrom(range.fromNs), end);
}

QString subtitleOf(const Scene& scene, const LaneLayout::Entry& entry, const VisibleRange& range)
{
    const Lane& lane = scene.timeline.lanes()[entry.lane];
    if (lane.kind == LaneKind::Depth)
        return toQString("depth ≤ " + formatCount(lane.levels.peakIn(range.fromNs, range.toNs)));
    if (lane.kind == LaneKind::Memory)
        return toQString("≤ " + formatBytes(lane.levels.peakIn(range.fromNs, range.toNs)));
    // Away from its heading, nothing else says whose gaps these are.
    const bool mayLeaveHeading = entry.band.isPinned || scene.layout.stickyEntries().size() > 1;
    if (lane.kind == LaneKind::Gaps && mayLeaveHeading)
        return toQString(scene.timeline.lanes()[lane.heading].title);
    return toQString(lane.subtitle);
}

} // namespace

TimelinePainter::TimelinePainter(QPainter& painter, const Scene& scene, QPalette palette)
    : m_painter(painter), m_scene(scene), m_palette(std::move(palette)), m_base(m_palette.color(QPalette::Base)),
      m_range(scene.scale.visibleRange())
{
}

QColor TimelinePainter::shade(double strength) const
{
    return blend(m_base, m_palette.color(QPalette::Text), strength);
}

void TimelinePainter::paintAll(size_t hiddenCount)
{
    const QRect& plot = m_scene.plot;

    const TimeScale::Ruler ruler = m_scene.scale.ruler();
    m_painter.fillRect(plot, shade(0));
    for (const TimeScale::Tick& tick : ruler.ticks) {
        if (!tick.label.empty())
            m_painter.fillRect(plot.left() + static_cast<int>(std::floor(tick.x)), plot.top(), 1, plot.height(),
                               shade(0.06));
    }
    m_painter.fillRect(0, plot.top(), plot.left(), plot.height(), shade(0.025));
    m_painter.fillRect(plot.left() - 1, plot.top(), 1, plot.height(), shade(0.16));

    for (const LaneLayout::Entry& entry : m_scene.layout.entries()) {
        const int top = m_scene.topOf(entry.band);
        if (top <= plot.bottom() && top + entry.band.height > m_scene.areaOf(entry.band).top())
            paintLane(entry);
    }
    m_painter.setClipping(false);
    if (const int pinned = m_scene.layout.pinnedHeight(); pinned > 0)
        m_painter.fillRect(0, plot.top() + pinned - 1, plot.right() + 1, 2, shade(0.4));
    paintRuler(ruler, hiddenCount);
}

void TimelinePainter::paintLane(const LaneLayout::Entry& entry)
{
    const Lane& lane = m_scene.timeline.lanes()[entry.lane];
    const QRect area = m_scene.areaOf(entry.band);
    const QRect rect(0, m_scene.topOf(entry.band), area.right() + 1, entry.band.height);
    m_painter.setClipRect(area.adjusted(-area.left(), 0, 0, 0));
    if (lane.isHeading())
        return paintHeading(entry, rect);
    const bool isStuck = entry.band.isSticky && rect.top() != m_scene.plot.top() + entry.band.top - m_scene.scrollY;
    if (isStuck) {
        m_painter.fillRect(0, rect.top(), rect.width(), 1, shade(0.4));
        m_painter.fillRect(0, rect.bottom(), rect.width(), 1, shade(0.4));
    }
    if (entry.padding > 0 && !isStuck)
        m_painter.fillRect(0, rect.top(), rect.width(), 1, shade(0.11));
    if (&entry == &m_scene.layout.entries().back())
        m_painter.fillRect(0, rect.bottom() + 1, rect.width(), 1, shade(0.11));
    paintTitle(lane, entry);
    m_painter.setClipRect(area);
    if (lane.rows.empty())
        paintLevels(lane, LaneLayout::row(entry, 0));
    for (size_t row = 0; row < lane.rows.size(); ++row)
        SlicePainter(m_painter, m_scene, m_palette).paintRow(lane, row, LaneLayout::row(entry, row));
}

void TimelinePainter::paintRuler(const TimeScale::Ruler& ruler, size_t hiddenCount)
{
    const QRect& plot = m_scene.plot;
    const int height = plot.top();
    m_painter.fillRect(0, 0, plot.right() + 1, height, shade(0));
    m_painter.fillRect(0, height - 1, plot.right() + 1, 1, shade(0.25));
    m_painter.setPen(shade(0.75));
    m_painter.drawText(QRect(0, 0, plot.left() - kTitleMargin, height - 4), Qt::AlignRight | Qt::AlignVCenter,
                       toQString(ruler.base));
    m_painter.setPen(colourOf(Tone::Accent));
    if (hiddenCount > 0)
        m_painter.drawText(QRect(kTitleMargin, 0, plot.left(), height - 4), Qt::AlignVCenter,
                           QObject::tr("%1 hidden").arg(hiddenCount));
    m_painter.setPen(shade(0.75));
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

QRect TimelinePainter::foldRect(const Scene& scene, const LaneLayout::Entry& entry, const QFontMetrics& metrics)
{
    const Lane& lane = scene.timeline.lanes()[entry.lane];
    if (lane.quietCount == 0 || entry.isCollapsed)
        return {};
    const int width = metrics.horizontalAdvance(foldText(lane, entry.isUnfolded)) + 2 * kTitleMargin;
    return {scene.plot.right() - width, scene.topOf(entry.band), width, entry.band.height};
}

bool TimelinePainter::hasEstimatesInView(size_t heading) const
{
    const std::vector<Lane>& lanes = m_scene.timeline.lanes();
    for (size_t i = heading + 1; i < lanes.size() && !lanes[i].isHeading(); ++i) {
        if (!lanes[i].estimates.empty() && mixInView(lanes[i].estimates[0], lanes[i].rows[0], m_range)[0] > 0)
            return true;
    }
    return false;
}

/// Under the lane's title, the largest first. They name the segments that are too narrow for a label.
void TimelinePainter::paintCausesInView(const Lane& lane, const QRect& room)
{
    constexpr int kSwatch = 9;
    MixIndex::Mix mix = mixInView(lane.mixes[0], lane.rows[0], m_range);
    const int line = m_painter.fontMetrics().height();
    for (int top = room.top(); top + line <= room.bottom() + 2; top += line) {
        int64_t* largest = &*std::ranges::max_element(mix);
        if (std::exchange(*largest, 0) == 0)
            return;
        const auto kind = static_cast<size_t>(largest - mix.data());
        const QRect swatch(room.right() - kSwatch, top + (line - kSwatch) / 2, kSwatch, kSwatch);
        paintLook(m_painter, swatch, lookOfGapKind(kind));
        m_painter.drawText(QRect(room.left(), top, room.width() - kSwatch - 2 * kTextPadding, line), Qt::AlignRight,
                           labelOf(lookOfGapKind(kind)));
    }
}

void TimelinePainter::paintHeading(const LaneLayout::Entry& entry, const QRect& rect)
{
    const Lane& lane = m_scene.timeline.lanes()[entry.lane];
    m_painter.fillRect(rect, shade(0.08));
    const QPointF middle(kTitleMargin + 1, rect.center().y() + 1);
    const QPolygonF arrow =
        entry.isCollapsed ? QPolygonF({{-2, -4}, {-2, 4}, {3, 0}}) : QPolygonF({{-4, -2}, {4, -2}, {0, 3}});
    m_painter.save();
    m_painter.setRenderHint(QPainter::Antialiasing);
    m_painter.setPen(Qt::NoPen);
    m_painter.setBrush(shade(0.65));
    m_painter.drawPolygon(arrow.translated(middle));
    m_painter.restore();
    const QFont normal = m_painter.font();
    QFont bold = normal;
    bold.setBold(true);
    m_painter.setFont(bold);
    m_painter.setPen(shade(1));
    QRect used;
    const QString title =
        m_painter.fontMetrics().elidedText(toQString(lane.title), Qt::ElideMiddle, rect.width() * 2 / 3);
    m_painter.drawText(rect.adjusted(2 * kTitleMargin, 0, 0, 0), Qt::AlignVCenter, title, &used);
    m_painter.setFont(normal);
    m_painter.setPen(shade(0.7));
    m_painter.drawText(rect.adjusted(used.right() + kTitleMargin, 0, 0, 0), Qt::AlignVCenter,
                       toQString(lane.subtitle) +
                           (hasEstimatesInView(entry.lane) ? QObject::tr(". Paler slices are estimates") : ""));
    if (const QRect fold = foldRect(m_scene, entry, m_painter.fontMetrics()); !fold.isEmpty()) {
        m_painter.fillRect(fold, shade(0.08));
        m_painter.setPen(colourOf(Tone::Accent));
        m_painter.drawText(fold, Qt::AlignCenter, foldText(lane, entry.isUnfolded));
    }
}

void TimelinePainter::paintTitle(const Lane& lane, const LaneLayout::Entry& entry)
{
    const QFontMetrics metrics = m_painter.fontMetrics();
    const QRect rect(2 * kTitleMargin, m_scene.topOf(LaneLayout::row(entry, 0)), m_scene.plot.left() - 3 * kTitleMargin,
                     std::max(entry.rowHeight * entry.rowCount - 2, metrics.height() - 2));
    const QString title = metrics.elidedText(toQString(lane.title), Qt::ElideRight, rect.width());
    const QString subtitle = subtitleOf(m_scene, entry, m_range);
    // Where both do not fit, the title matters more.
    const QRect rest = rect.adjusted(metrics.horizontalAdvance(title) + kTextPadding, 0, 0, 0);
    m_painter.setPen(shade(0.65));
    if (lane.kind == LaneKind::Gaps && subtitle.isEmpty() && rect.height() >= 2 * metrics.height())
        paintCausesInView(lane, rest);
    else if (lane.kind == LaneKind::Gaps || metrics.horizontalAdvance(subtitle) <= rest.width())
        m_painter.drawText(rest, Qt::AlignRight | Qt::AlignVCenter,
                           metrics.elidedText(subtitle, Qt::ElideMiddle, rest.width()));
    m_painter.setPen(shade(lane.track == entry.lane ? 1 : 0.65));
    m_painter.drawText(rect, Qt::AlignVCenter, title);
}

void TimelinePainter::paintLevels(const Lane& lane, const LaneLayout::Band& band)
{
    const int64_t peak = lane.levels.peakIn(m_range.fromNs, m_range.toNs);
    const QColor fill = shade(0.16);
    const QColor edge = shade(0.45);
    for (const LevelSeries::Step& step : lane.levels.stepsIn(m_range)) {
        QRect rect = m_scene.rectOf(step.startNs, step.endNs, band);
        rect.setTop(rect.bottom() + 1 - std::max(1, qRound(rect.height() * std::min(1.0, ratio(step.level, peak)))));
        m_painter.fillRect(rect, fill);
        m_painter.fillRect(rect.left(), rect.top(), rect.width(), 1, edge);
    }
}

} // namespace gapline
