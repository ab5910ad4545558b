#include "views/timeline/rounds_view.h"

#include "model/timeline/item_text.h"
#include "views/timeline/slice_painter.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

namespace gapline {
namespace {

constexpr size_t kMostQueues = 2;
constexpr int kRoundMargin = 6;

std::vector<size_t> lanesToShow(const Timeline& timeline, const TimeRange& range)
{
    const auto fullest = [&](LaneKind kind, size_t most) {
        std::vector<std::pair<size_t, size_t>> counts;
        for (size_t i = 0; i < timeline.lanes().size(); ++i) {
            const Lane& lane = timeline.lanes()[i];
            if (lane.kind != kind)
                continue;
            const size_t count =
                lane.rows[0].firstEndingFrom(range.endNs) - lane.rows[0].firstEndingFrom(range.startNs);
            if (count > 0 || counts.empty())
                counts.emplace_back(count, i);
        }
        std::stable_sort(counts.begin(), counts.end(), [](const auto& a, const auto& b) { return a.first > b.first; });
        std::vector<size_t> lanes;
        for (const auto& [count, lane] : counts) {
            if (lanes.size() < most && (count > 0 || lanes.empty()))
                lanes.push_back(lane);
        }
        return lanes;
    };
    std::vector<size_t> lanes = fullest(LaneKind::Calls, 1);
    const std::vector<size_t> queues = fullest(LaneKind::Running, kMostQueues);
    lanes.insert(lanes.end(), queues.begin(), queues.end());
    if (const std::optional<size_t> gaps =
            queues.empty()
                ? std::nullopt
                : timeline.laneOf(LaneKind::Gaps, timeline.trace().queues[timeline.lanes()[queues[0]].owner].device))
        lanes.insert(lanes.end() - std::ssize(queues), *gaps);
    return lanes;
}

} // namespace

RoundsView::RoundsView(Session& session) : m_session(session)
{
    setAccessibleName(tr("A typical round"));
    setMouseTracking(true);
}

void RoundsView::setRounds(std::vector<Round> rounds)
{
    m_rounds = std::move(rounds);
    for (Round& round : m_rounds)
        round.lanes = lanesToShow(*round.timeline, round.range);
    update();
}

QRect RoundsView::plotOf(size_t round) const
{
    const int left = fontMetrics().horizontalAdvance(tr("running")) + 2 * kRoundMargin;
    const int top = fontMetrics().height() + 4;
    const int pitch = height() / static_cast<int>(m_rounds.size());
    return {left, static_cast<int>(round) * pitch + top, width() - left - kRoundMargin, pitch - top - 2};
}

TimeScale RoundsView::scaleOf(size_t round) const
{
    const int64_t startNs = m_rounds[round].range.startNs;
    TimeScale scale;
    scale.setWidth(plotOf(round).width());
    int64_t longestNs = 0;
    for (const Round& other : m_rounds)
        longestNs = std::max(longestNs, other.range.lengthNs());
    scale.setExtent(startNs, startNs + longestNs);
    return scale;
}

QRect RoundsView::rectOf(size_t round) const
{
    const TimeScale scale = scaleOf(round);
    const QRect plot = plotOf(round);
    const int left = static_cast<int>(scale.xOf(m_rounds[round].range.startNs));
    return {plot.left() + left, plot.top(),
            std::max(1, static_cast<int>(scale.xOf(m_rounds[round].range.endNs)) - left), plot.height()};
}

LaneLayout::Band RoundsView::bandOf(size_t round, size_t position) const
{
    const int pitch = std::max(3, plotOf(round).height() / static_cast<int>(m_rounds[round].lanes.size()));
    return {pitch * static_cast<int>(position), pitch - 2};
}

void RoundsView::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    const QColor base = palette().color(QPalette::Base);
    const QColor text = palette().color(QPalette::Text);
    QFont bold = font();
    bold.setBold(true);
    painter.fillRect(rect(), base);
    for (size_t i = 0; i < m_rounds.size(); ++i) {
        const Round& round = m_rounds[i];
        const QRect plot = plotOf(i);
        const QRect shown = rectOf(i);
        const QRect line(4, plot.top() - fontMetrics().height() - 2, width(), fontMetrics().height());
        QRect used;
        painter.setClipping(false);
        painter.setPen(text);
        painter.setFont(bold);
        painter.drawText(line, Qt::AlignVCenter, round.title, &used);
        painter.setFont(font());
        painter.setPen(colourOf(Tone::Muted));
        const QRect rest = line.adjusted(used.width() + kRoundMargin, 0, -kRoundMargin, 0);
        painter.drawText(rest, Qt::AlignVCenter, fontMetrics().elidedText(round.remark, Qt::ElideRight, rest.width()));
        painter.fillRect(shown.right() + 1, plot.top(), 1, plot.height() - 2, blend(base, text, 0.7));

        const TimeScale scale = scaleOf(i);
        const LaneLayout noLayout;
        const Scene scene{*round.timeline, noLayout, scale, plot};
        for (size_t position = 0; position < round.lanes.size(); ++position) {
            const Lane& lane = round.timeline->lanes()[round.lanes[position]];
            const LaneLayout::Band band = bandOf(i, position);
            painter.setClipping(false);
            painter.setPen(colourOf(Tone::Muted));
            painter.drawText(QRect(0, scene.topOf(band), plot.left() - 2, band.height),
                             Qt::AlignRight | Qt::AlignVCenter,
                             lane.kind == LaneKind::Calls  ? tr("calls")
                             : lane.kind == LaneKind::Gaps ? tr("gaps")
                                                           : tr("running"));
            painter.setClipRect(shown);
            painter.fillRect(shown.left(), scene.topOf(band), shown.width(), band.height, blend(base, text, 0.035));
            SlicePainter(painter, scene, palette()).paintRow(lane, 0, band);
        }
    }
}

std::optional<std::pair<size_t, Segment>> RoundsView::segmentAt(const QPoint& point) const
{
    for (size_t i = 0; i < m_rounds.size(); ++i) {
        const Round& round = m_rounds[i];
        if (!rectOf(i).contains(point) || round.lanes.empty())
            continue;
        const QPoint inPlot = point - plotOf(i).topLeft();
        const auto position = static_cast<size_t>(inPlot.y() / bandOf(i, 1).top);
        const Lane& lane = round.timeline->lanes()[round.lanes[std::min(position, round.lanes.size() - 1)]];
        const TimeScale scale = scaleOf(i);
        const LaneLayout noLayout;
        const Scene scene{*round.timeline, noLayout, scale, plotOf(i)};
        if (const std::optional<Segment> segment = scene.segmentAt(lane, 0, point.x()))
            return std::pair(i, *segment);
    }
    return std::nullopt;
}

const RoundsView::Round* RoundsView::ownRoundAt(const QPoint& point) const
{
    for (size_t i = 0; i < m_rounds.size(); ++i) {
        if (m_rounds[i].timeline == m_session.timeline() && rectOf(i).contains(point))
            return &m_rounds[i];
    }
    return nullptr;
}

void RoundsView::mouseMoveEvent(QMouseEvent* event)
{
    const auto found = segmentAt(event->pos());
    setCursor(ownRoundAt(event->pos()) ? Qt::PointingHandCursor : Qt::ArrowCursor);
    if (!m_rounds.empty() && event->pos().y() < plotOf(0).top())
        return QToolTip::showText(event->globalPosition().toPoint(), wrappedTooltip(m_rounds[0].remark), this);
    QToolTip::showText(
        event->globalPosition().toPoint(),
        found ? plainTooltip(toQString(tooltipOf(*m_rounds[found->first].timeline, found->second))) : QString(), this);
}

void RoundsView::mousePressEvent(QMouseEvent* event)
{
    const Round* round = ownRoundAt(event->pos());
    if (!round)
        return;
    emit m_session.rangeFramed(round->range);
    if (const auto found = segmentAt(event->pos()))
        m_session.selectSegment(found->second);
}

} // namespace gapline
