#include "views/timeline/round_strip.h"

#include "model/base/statistics.h"
#include "model/base/text.h"
#include "model/profile/rounds_text.h"
#include "model/timeline/focus.h"
#include "views/style/look.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolButton>
#include <QToolTip>

#include <cmath>

namespace gapline {
namespace {

constexpr int kLeastBarWidth = 3;
constexpr int kMostBarWidth = 80;
/// Bars are in proportion up to this many times the median. Longer ones reach the top.
constexpr int64_t kMostMedians = 4;

/// Among many rounds some are always long, so a mark is also for being near the slowest.
bool standsOut(const RoundSpread& spread, int64_t ns)
{
    const bool isCut = spread.medianNs > 0 && ns / kMostMedians > spread.medianNs;
    return isCut && ns >= spread.slowest.range.lengthNs() / kMostMedians;
}

} // namespace

RoundStrip::RoundStrip(Session& session, TimelineView& view)
    : m_session(session), m_view(view), m_slowest(new QToolButton(this))
{
    setAccessibleName(tr("Round times"));
    setFixedHeight(2 * fontMetrics().height() + 6);
    setMouseTracking(true);
    hide();
    m_slowest->setObjectName("slowestRound");
    m_slowest->setToolTip(tr("Go to the slowest, and set it above a typical one"));
    m_slowest->setAutoRaise(true);
    connect(m_slowest, &QToolButton::clicked, this, [this] { emit slowestAsked(*m_loop); });
    connect(&session, &Session::timelineChanged, this, [this] {
        m_loop = nullptr;
        m_bars.clear();
        followView();
    });
    connect(&view, &TimelineView::viewChanged, this, &RoundStrip::followView);
}

void RoundStrip::followView()
{
    const Part* loop = m_view.loopInView();
    if (loop && loop->spread.all.empty())
        loop = nullptr;
    if (std::exchange(m_loop, loop) != loop && loop) {
        m_summary = tr("median %1").arg(toQString(formatDuration(loop->spread.medianNs)));
        m_slowest->setText(tr("slowest\n%1").arg(toQString(formatDuration(loop->spread.slowest.range.lengthNs()))));
        resizeEvent(nullptr);
        emit roundChosen(*loop, loop->spread.slowest);
    }
    setVisible(loop != nullptr);
    update();
}

void RoundStrip::resizeEvent(QResizeEvent* /*event*/)
{
    const int buttonWidth = m_slowest->sizeHint().width();
    m_slowest->setGeometry(width() - buttonWidth, 0, buttonWidth, height() - 1);
    makeBars();
}

QRect RoundStrip::plotRect() const
{
    return {QPoint(m_view.plotRect().left(), 2), QPoint(m_slowest->x() - 4, height() - 3)};
}

void RoundStrip::makeBars()
{
    m_bars.clear();
    if (!m_loop)
        return;
    const std::vector<Round>& rounds = m_loop->spread.all;
    m_bars.resize(std::min(rounds.size(), static_cast<size_t>(std::max(1, plotRect().width() / kLeastBarWidth))));
    std::vector<int64_t> lengthsNs;
    size_t round = 0;
    for (size_t i = 0; i < m_bars.size(); ++i) {
        const size_t first = round;
        lengthsNs.clear();
        for (; round < rounds.size() && barOf(round) == i; ++round)
            lengthsNs.push_back(rounds[round].range.lengthNs());
        const auto longest = static_cast<size_t>(std::ranges::max_element(lengthsNs) - lengthsNs.begin());
        m_bars[i] = {first + longest, lengthsNs.size(), median(lengthsNs)};
    }
}

size_t RoundStrip::barOf(size_t round) const
{
    return round * m_bars.size() / m_loop->spread.all.size();
}

QRect RoundStrip::rectOf(size_t bar) const
{
    const QRect plot = plotRect();
    const double pitch = std::min<double>(kMostBarWidth, ratio(plot.width(), std::ssize(m_bars)));
    const auto xOf = [&](size_t edge) { return plot.left() + static_cast<int>(pitch * static_cast<double>(edge)); };
    return {xOf(bar), plot.top(), xOf(bar + 1) - xOf(bar), plot.height()};
}

QPoint RoundStrip::pointOf(size_t round) const
{
    return rectOf(barOf(round)).center();
}

const RoundStrip::Bar* RoundStrip::barAt(const QPoint& point) const
{
    for (size_t i = 0; i < m_bars.size(); ++i) {
        if (const QRect rect = rectOf(i); point.x() >= rect.left() && point.x() <= rect.right())
            return &m_bars[i];
    }
    return nullptr;
}

int RoundStrip::heightOf(int64_t ns) const
{
    const RoundSpread& spread = m_loop->spread;
    const int64_t slowestNs = spread.slowest.range.lengthNs();
    const int64_t topNs = spread.medianNs > 0 ? std::min(slowestNs, kMostMedians * spread.medianNs) : slowestNs;
    return std::max(1, qRound(plotRect().height() * std::min(1.0, ratio(ns, topNs))));
}

void RoundStrip::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    const QColor base = palette().color(QPalette::Base);
    const QColor text = palette().color(QPalette::Text);
    painter.fillRect(rect(), blend(base, text, 0.025));
    painter.fillRect(0, height() - 1, width(), 1, blend(base, text, 0.16));
    if (m_bars.empty())
        return;
    const QRect plot = plotRect();
    painter.setPen(blend(base, text, 0.65));
    painter.drawText(QRect(0, 0, plot.left() - 10, height()), Qt::AlignRight | Qt::AlignVCenter,
                     toQString(formatCount(m_loop->spread.count, nounOfRounds(*m_loop))) + '\n' + m_summary);

    const std::vector<Round>& rounds = m_loop->spread.all;
    // A view that frames some rounds has a margin, which reaches into their neighbours.
    const TimeScale& scale = m_view.scale();
    const TimeRange view{scale.nsAt(0.02 * scale.width()), scale.nsAt(0.98 * scale.width())};
    const auto first =
        std::ranges::partition_point(rounds, [&](const Round& r) { return r.range.endNs <= view.startNs; });
    const auto end = std::ranges::partition_point(rounds, [&](const Round& r) { return r.range.startNs < view.endNs; });
    const auto barOfRound = [&](auto round) { return barOf(static_cast<size_t>(round - rounds.begin())); };
    const bool marksView = first < end && ratio(end - first, std::ssize(rounds)) < 0.9;
    for (size_t i = 0; i < m_bars.size(); ++i) {
        const QRect room = rectOf(i).adjusted(0, 0, -1, 0);
        const bool isInView = marksView && i >= barOfRound(first) && i <= barOfRound(end - 1);
        const QColor ink = isInView ? colourOf(Tone::Accent) : text;
        const auto fill = [&](int barHeight, double opacity) {
            painter.fillRect(room.left(), room.bottom() + 1 - barHeight, room.width(), barHeight,
                             blend(base, ink, opacity));
        };
        const int64_t longestNs = rounds[m_bars[i].longest].range.lengthNs();
        if (isInView)
            painter.fillRect(room.adjusted(-1, -2, 1, 2), blend(base, ink, 0.25));
        fill(heightOf(longestNs), isInView ? 0.6 : 0.22);
        fill(heightOf(m_bars[i].medianNs), isInView ? 1 : 0.45);
        if (standsOut(m_loop->spread, longestNs))
            painter.fillRect(room.left(), room.top(), room.width(), 4, colourOf(Tone::Bad));
    }
}

void RoundStrip::mouseMoveEvent(QMouseEvent* event)
{
    const Bar* bar = barAt(event->pos());
    setCursor(bar ? Qt::PointingHandCursor : Qt::ArrowCursor);
    if (!m_loop)
        return;
    std::string text = describeSpread(m_session.timeline()->profile(), *m_loop);
    if (bar) {
        const Round& round = m_loop->spread.all[bar->longest];
        text = fmt::format("{} {}, {}", nounOfRounds(*m_loop), formatCount(round.number),
                           formatDuration(round.range.lengthNs()));
        if (bar->count > 1)
            text +=
                fmt::format("\nThe longest of {} here. Their median is {}", bar->count, formatDuration(bar->medianNs));
    }
    QToolTip::showText(event->globalPosition().toPoint(), plainTooltip(toQString(text)), this);
}

void RoundStrip::mousePressEvent(QMouseEvent* event)
{
    const Bar* bar = barAt(event->pos());
    if (!bar)
        return;
    const Part& loop = *m_loop;
    const Round& round = loop.spread.all[bar->longest];
    m_view.zoomTo(round.range);
    emit roundChosen(loop, round);
}

} // namespace gapline
