#include "views/timeline/run_strip.h"

#include "model/base/statistics.h"
#include "model/base/text.h"
#include "model/profile/verdict_text.h"
#include "model/timeline/focus.h"
#include "views/style/look.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

namespace gapline {
namespace {

constexpr int64_t kColumns = 1024;
constexpr size_t kMaxTicks = 2000;

std::vector<double> busyShares(const Timeline& timeline)
{
    const Trace& trace = timeline.trace();
    const int64_t lengthNs = std::max<int64_t>(trace.endNs - trace.startNs, 1);
    const auto edge = [&](int64_t column) { return trace.startNs + scaled(lengthNs, ratio(column, kColumns)); };
    std::vector<double> shares(kColumns);
    const auto count = std::count_if(timeline.profile().devices.begin(), timeline.profile().devices.end(),
                                     [](const DeviceActivity& d) { return d.timedCount > 0; });
    for (const DeviceActivity& activity : timeline.profile().devices) {
        for (int64_t column = 0; column < kColumns; ++column) {
            const TimeRange part = TimeRange{edge(column), edge(column + 1)}.within({activity.startNs, activity.endNs});
            int64_t busyNs = part.lengthNs() - activity.idleIn(part);
            for (const Gap& gap : activity.untimedNs > 0 ? activity.gapsIn(part) : std::span<const Gap>())
                busyNs -= gap.isIdle ? 0 : part.within({gap.startNs, gap.endNs}).lengthNs();
            shares[static_cast<size_t>(column)] += ratio(busyNs, (edge(column + 1) - edge(column)) * count);
        }
    }
    return shares;
}

} // namespace

RunStrip::RunStrip(Session& session, TimelineView& view) : m_session(session), m_view(view)
{
    setAccessibleName(tr("The whole run"));
    setFixedHeight(2 * fontMetrics().height() + 10);
    setMouseTracking(true);
    connect(&session, &Session::timelineChanged, this, &RunStrip::measure);
    connect(&session, &Session::rangeChanged, this, qOverload<>(&QWidget::update));
    connect(&session, &Session::eventsChanged, this, qOverload<>(&QWidget::update));
    connect(&view, &TimelineView::viewChanged, this, qOverload<>(&QWidget::update));
}

void RunStrip::measure()
{
    m_measuring.cancel();
    if (!m_session.isReady())
        return m_shares.clear();
    m_measuring.start(
        {},
        [this, timeline = m_session.timeline()](const Job&) -> LatestJob::Delivery {
            return [this, shares = busyShares(*timeline)] {
                m_shares = shares;
                update();
            };
        },
        [](const QString&) {});
}

QRect RunStrip::plotRect() const
{
    const QRect below = m_view.plotRect();
    const int top = fontMetrics().height() + 7;
    return {below.left(), top, below.width(), height() - top - 3};
}

QRect RunStrip::rectOf(const Part& part) const
{
    const int left = xOf(part.range.startNs);
    return {left, 3, std::max(1, xOf(part.range.endNs) - left - 1), plotRect().top() - 4};
}

const Part* RunStrip::partAt(const QPoint& point) const
{
    const bool isOnParts = m_session.isReady() && point.x() >= plotRect().left() && point.y() < plotRect().top();
    return isOnParts ? gapline::partAt(m_session.timeline()->profile().parts, nsAt(point.x())) : nullptr;
}

void RunStrip::paintParts(QPainter& painter) const
{
    const Profile& profile = m_session.timeline()->profile();
    const QColor base = palette().color(QPalette::Base);
    const QColor text = palette().color(QPalette::Text);
    const int64_t runNs = profile.ledger.within().untracedNs();
    for (const Part& part : profile.parts) {
        const QRect rect = rectOf(part);
        painter.fillRect(rect, part.kind == Part::Steady ? blend(base, colourOf(Tone::Accent), 0.28)
                                                         : blend(base, text, part.kind == Part::WarmUp ? 0.2 : 0.1));
        const std::string share = formatShare(profile.verdictOf(part).ledger.untracedNs(), runNs);
        const std::string name = gapline::labelOf(part);
        painter.setPen(text);
        for (const std::string& label :
             {fmt::format("{}  {}", titleOf(part), share), titleOf(part), fmt::format("{}  {}", name, share), name}) {
            if (fontMetrics().horizontalAdvance(toQString(label)) + 6 <= rect.width()) {
                painter.drawText(rect, Qt::AlignCenter, toQString(label));
                break;
            }
        }
    }
    for (const TimeRange& pause : profile.trace.pauses) {
        const QRect rect = rectOf({.range = pause});
        paintLook(painter, rect, Look::Paused);
        if (fontMetrics().horizontalAdvance(labelOf(Look::Paused)) + 6 <= rect.width())
            painter.drawText(rect, Qt::AlignCenter, labelOf(Look::Paused));
    }
}

int64_t RunStrip::nsAt(int x) const
{
    const Trace& trace = m_session.timeline()->trace();
    return trace.startNs +
           scaled(trace.endNs - trace.startNs, std::clamp(ratio(x - plotRect().left(), plotRect().width()), 0.0, 1.0));
}

int RunStrip::xOf(int64_t ns) const
{
    const Trace& trace = m_session.timeline()->trace();
    return plotRect().left() + qRound((plotRect().width() - 1) *
                                      std::clamp(ratio(ns - trace.startNs, trace.endNs - trace.startNs), 0.0, 1.0));
}

void RunStrip::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    const QRect plot = plotRect();
    const QColor base = palette().color(QPalette::Base);
    const QColor text = palette().color(QPalette::Text);
    painter.fillRect(rect(), blend(base, text, 0.025));
    painter.fillRect(0, height() - 1, width(), 1, blend(base, text, 0.16));
    if (!m_session.timeline())
        return;
    painter.setPen(blend(base, text, 0.65));
    const Trace& trace = m_session.timeline()->trace();
    painter.drawText(QRect(0, 3, plot.left() - 10, plot.top() - 4), Qt::AlignRight | Qt::AlignVCenter,
                     tr("run of %1").arg(toQString(formatDuration(trace.endNs - trace.startNs))));
    painter.drawText(QRect(0, plot.top(), plot.left() - 10, plot.height()), Qt::AlignRight | Qt::AlignVCenter,
                     tr("device busy"));
    if (m_session.isReady())
        paintParts(painter);
    painter.fillRect(plot, base);
    for (int x = 0; x < plot.width() && !m_shares.empty(); ++x) {
        const double share = m_shares[static_cast<size_t>(x) * m_shares.size() / static_cast<size_t>(plot.width())];
        const int top = share > 0 ? std::max(1, qRound(plot.height() * share)) : 0;
        painter.fillRect(plot.left() + x, plot.bottom() + 1 - top, 1, top, blend(base, text, 0.55));
    }
    if (const auto& events = m_session.events()) {
        for (size_t i = 0; i < events->items.size(); i += events->items.size() / kMaxTicks + 1)
            painter.fillRect(xOf(m_session.timeline()->profile().extentOf(events->items[i]).endNs), plot.top(), 1, 4,
                             colourOf(Tone::Accent));
    }
    const auto box = [&](int left, int right) {
        return QRect(QPoint(std::min(left, right), plot.top()), QPoint(std::max(left, right), plot.bottom()));
    };
    QColor highlight = palette().color(QPalette::Highlight);
    highlight.setAlphaF(0.3F);
    if (m_dragX)
        painter.fillRect(box(*m_pressX, *m_dragX), highlight);
    else if (const std::optional<TimeRange>& range = m_session.range())
        painter.fillRect(box(xOf(range->startNs), xOf(range->endNs)), highlight);
    // Around both rows, so that it hides no low bar.
    painter.setPen(QPen(blend(base, text, 0.75), 2, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
    painter.drawRect(box(xOf(m_view.scale().nsAt(0)), xOf(m_view.scale().nsAt(m_view.scale().width())))
                         .adjusted(0, 2 - plot.top(), -1, 1));
}

void RunStrip::mousePressEvent(QMouseEvent* event)
{
    if (!m_session.timeline() || event->pos().x() < plotRect().left())
        return;
    if (const Part* part = partAt(event->pos()))
        return m_view.zoomTo(part->range);
    const int left = xOf(m_view.scale().nsAt(0));
    const int right = xOf(m_view.scale().nsAt(m_view.scale().width()));
    m_pressX = event->pos().x();
    m_movesBox = right - left < plotRect().width() - 2 && *m_pressX >= left - 3 && *m_pressX <= right + 3;
}

void RunStrip::mouseMoveEvent(QMouseEvent* event)
{
    const Part* part = m_pressX ? nullptr : partAt(event->pos());
    setCursor(part ? Qt::PointingHandCursor : Qt::ArrowCursor);
    if (part) {
        const Profile& profile = m_session.timeline()->profile();
        const Verdict& verdict = profile.verdictOf(*part);
        return QToolTip::showText(
            event->globalPosition().toPoint(),
            wrappedTooltip(toQString(fmt::format("{}, {}\n{}", titleOf(*part), formatDuration(part->range.lengthNs()),
                                                 describeVerdict(profile, profile, verdict).sentences()))),
            this);
    }
    QToolTip::hideText();
    if (m_pressX && m_movesBox)
        m_view.centreOn(nsAt(event->pos().x()));
    else if (m_pressX && std::abs(event->pos().x() - *m_pressX) > 3)
        m_dragX = event->pos().x();
    update();
}

void RunStrip::mouseReleaseEvent(QMouseEvent* event)
{
    if (m_dragX)
        m_session.reveal(TimeRange{nsAt(std::min(*m_pressX, *m_dragX)), nsAt(std::max(*m_pressX, *m_dragX))});
    else if (m_pressX)
        m_view.centreOn(nsAt(event->pos().x()));
    m_pressX = m_dragX = std::nullopt;
    update();
}

} // namespace gapline
