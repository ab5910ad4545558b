#include "views/panels/trial_plot.h"

#include "model/base/statistics.h"
#include "model/base/text.h"
#include "model/report/trial_report.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>
#include <cmath>

namespace gapline {
namespace {

constexpr double kDotRadius = 2.8;
constexpr int kPlotMargin = 4;
/// Dots are spread over this many levels of their row, so that equal times can be told apart.
constexpr size_t kDotLevels = 5;
/// The axis spans at least this share of the time, or a difference that is none would fill it.
constexpr double kLeastSpanShare = 0.1;

/// 1, 2 or 5 times a power of ten.
int64_t tickStepAbove(double leastNs)
{
    const double power = std::pow(10, std::floor(std::log10(std::max(leastNs, 1.0))));
    for (const double factor : {1, 2, 5}) {
        if (factor * power >= leastNs)
            return std::llround(factor * power);
    }
    return std::llround(10 * power);
}

} // namespace

Tone toneOf(const FixTrial& trial)
{
    switch (trial.outcome) {
    case FixTrial::Faster:
        return Tone::Good;
    case FixTrial::Inconclusive:
        return Tone::Caution;
    case FixTrial::NoGain:
    case FixTrial::NotTried:
        return Tone::Muted;
    case FixTrial::Slower:
    case FixTrial::ChangesResults:
    case FixTrial::Failed:
        break;
    }
    return Tone::Bad;
}

QString describeLiveTrial(const FixTrial& trial)
{
    if (!trial.part)
        return TrialPlot::tr("Checking the results…");
    return TrialPlot::tr("Timing. Saving after %1: %2")
        .arg(toQString(formatCount(trial.runs, "pair")), toQString(describeInterval(*trial.part)));
}

TrialPlot::TrialPlot()
{
    setObjectName("trialPlot");
    setAccessibleName(tr("The timed runs"));
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
}

QSize TrialPlot::sizeHint() const
{
    return {40 * fontMetrics().horizontalAdvance('n'), 9 * fontMetrics().height() / 2 + 2};
}

std::optional<int64_t> TrialPlot::predictedTimeNs() const
{
    if (!m_trial.predictedNs || !m_trial.part || *m_trial.predictedNs >= m_trial.part->beforeNs)
        return std::nullopt;
    return m_trial.part->beforeNs - *m_trial.predictedNs;
}

void TrialPlot::setTrial(const FixTrial& trial, bool isLive)
{
    m_trial = trial;
    m_isLive = isLive;
    std::vector<int64_t> timesNs;
    for (const FixTrial::Pair& pair : trial.pairs)
        timesNs.insert(timesNs.end(), {pair.beforeNs, pair.afterNs});
    if (const std::optional<Gain>& gain = trial.part) {
        timesNs.insert(timesNs.end(), {gain->beforeNs, gain->beforeNs - gain->savedNs});
        // That of a few pairs is so wide that it would squeeze the dots together.
        if (gain->lowNs && !isLive)
            timesNs.insert(timesNs.end(), {gain->beforeNs - *gain->lowNs, gain->beforeNs - *gain->highNs});
    }
    if (const std::optional<int64_t> predictedNs = predictedTimeNs())
        timesNs.push_back(*predictedNs);
    const auto [leastNs, mostNs] =
        timesNs.empty() ? std::ranges::minmax_result<int64_t>{} : std::ranges::minmax(timesNs);
    const int64_t spanNs = std::max(mostNs - leastNs, scaled(mostNs, kLeastSpanShare));
    const int64_t marginNs = (spanNs - (mostNs - leastNs)) / 2 + spanNs / 16 + 1;
    m_leftNs = std::max<int64_t>(0, leastNs - marginNs);
    m_rightNs = std::max(m_leftNs + 1, mostNs + marginNs);
    setAccessibleDescription(toQString(describeTrial(trial)));
    update();
}

QString TrialPlot::titleOfRow(bool isAfter) const
{
    if (m_trial.isEdit())
        return isAfter ? tr("new") : tr("old");
    return isAfter ? tr("with fix") : tr("without");
}

QRectF TrialPlot::rowRect(bool isAfter) const
{
    const QFontMetrics metrics = fontMetrics();
    const int left =
        std::max(metrics.horizontalAdvance(titleOfRow(false)), metrics.horizontalAdvance(titleOfRow(true)));
    const double rowHeight = (height() - 2.0 * metrics.height()) / 2;
    return QRectF(0, metrics.height() + (isAfter ? rowHeight : 0), width(), rowHeight)
        .adjusted(left + 2 * kPlotMargin, 0, -1, 0);
}

double TrialPlot::xOf(int64_t ns) const
{
    const QRectF row = rowRect(false);
    return row.left() + row.width() * ratio(std::clamp(ns, m_leftNs, m_rightNs) - m_leftNs, m_rightNs - m_leftNs);
}

QPointF TrialPlot::dotOf(size_t pair, bool isAfter) const
{
    const QRectF row = rowRect(isAfter).adjusted(0, kDotRadius + 2, 0, -kDotRadius - 2);
    const auto level = static_cast<double>((2 + 2 * pair) % kDotLevels);
    const FixTrial::Pair& times = m_trial.pairs[pair];
    return {xOf(isAfter ? times.afterNs : times.beforeNs), row.top() + row.height() * level / (kDotLevels - 1)};
}

void TrialPlot::paintAxis(QPainter& painter) const
{
    const QFontMetrics metrics = fontMetrics();
    const QRectF plot = rowRect(false) | rowRect(true);
    const int labelWidth = metrics.horizontalAdvance("00.0 ms  ");
    // Labels have three digits, and two ticks must not get the same.
    const double leastNs =
        std::max(static_cast<double>(m_rightNs - m_leftNs) * labelWidth / std::max(plot.width(), 1.0),
                 static_cast<double>(m_rightNs) / 100);
    const int64_t stepNs = tickStepAbove(std::min(leastNs, static_cast<double>(m_rightNs)));
    for (int64_t ns = (m_leftNs + stepNs - 1) / stepNs * stepNs; ns <= m_rightNs; ns += stepNs) {
        const double x = std::round(xOf(ns)) + 0.5;
        painter.setPen(blend(palette().color(QPalette::Base), palette().color(QPalette::Text), 0.14));
        painter.drawLine(QLineF(x, plot.top(), x, plot.bottom() + 2));
        const QString text = toQString(formatDuration(ns));
        const double half = metrics.horizontalAdvance(text) / 2.0;
        painter.setPen(colourOf(Tone::Muted));
        if (x + half <= width())
            painter.drawText(QPointF(x - half, plot.bottom() + 1 + metrics.ascent()), text);
    }
}

void TrialPlot::paintEstimate(QPainter& painter, const QColor& colour) const
{
    const Gain& gain = *m_trial.part;
    const QRectF before = rowRect(false);
    const QRectF after = rowRect(true);
    if (gain.lowNs) {
        QColor band = colour;
        band.setAlphaF(0.22F);
        const double left = xOf(gain.beforeNs - *gain.highNs);
        painter.fillRect(
            QRectF(left, after.top() + 1, std::max(xOf(gain.beforeNs - *gain.lowNs) - left, 2.0), after.height() - 2),
            band);
    }
    // It runs through both rows, since a gain is certain where the band does not reach it.
    painter.setPen(QPen(palette().color(QPalette::Text), 1));
    painter.drawLine(QLineF(xOf(gain.beforeNs), before.top(), xOf(gain.beforeNs), after.bottom()));
    painter.setPen(QPen(colour, 1.6));
    const double afterX = xOf(gain.beforeNs - gain.savedNs);
    painter.drawLine(QLineF(afterX, after.top() + 1, afterX, after.bottom() - 1));
}

void TrialPlot::paintPrediction(QPainter& painter) const
{
    const QFontMetrics metrics = fontMetrics();
    const QString subject = m_trial.isInLoop ? tr("loop time") : tr("run time");
    painter.setPen(colourOf(Tone::Muted));
    const std::optional<int64_t> predictedNs = predictedTimeNs();
    const double x = predictedNs ? xOf(*predictedNs) : 0;
    const QRect top(0, 0, width(), metrics.height());
    painter.drawText(top, x > width() / 2.0 ? Qt::AlignLeft : Qt::AlignRight, subject);
    if (!predictedNs && m_trial.predictedNs) {
        painter.setPen(colourOf(Tone::Accent));
        const QString saving = toQString(formatDuration(*m_trial.predictedNs));
        painter.drawText(top, Qt::AlignLeft, tr("predicted %1, off the scale").arg(saving));
    }
    if (!predictedNs)
        return;
    painter.setPen(QPen(colourOf(Tone::Accent), 1.2, Qt::DashLine));
    painter.drawLine(QLineF(x, metrics.height(), x, rowRect(true).bottom()));
    const QString text = tr("predicted");
    const int textWidth = metrics.horizontalAdvance(text);
    painter.drawText(
        QPointF(std::max(0.0, std::min<double>(x - textWidth / 2.0, width() - textWidth)), metrics.ascent()), text);
}

void TrialPlot::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const QColor ink = palette().color(QPalette::Text);
    for (const bool isAfter : {false, true}) {
        const QRectF row = rowRect(isAfter);
        painter.fillRect(row.adjusted(0, 1, 0, -1), blend(palette().color(QPalette::Base), ink, 0.045));
        painter.setPen(colourOf(Tone::Muted));
        painter.drawText(QRectF(0, row.top(), row.left(), row.height()), Qt::AlignVCenter, titleOfRow(isAfter));
    }
    if (!m_trial.part)
        return;
    const QColor colour = m_isLive ? ink : colourOf(toneOf(m_trial));
    paintAxis(painter);
    paintEstimate(painter, colour);
    paintPrediction(painter);
    painter.setPen(Qt::NoPen);
    painter.setOpacity(0.7);
    for (const bool isAfter : {false, true}) {
        painter.setBrush(isAfter ? colour : colourOf(Tone::Muted));
        for (size_t i = 0; i < m_trial.pairs.size(); ++i)
            painter.drawEllipse(dotOf(i, isAfter), kDotRadius, kDotRadius);
    }
}

QString TrialPlot::tooltipAt(const QPointF& point) const
{
    for (size_t i = 0; i < m_trial.pairs.size(); ++i) {
        const double distance =
            std::min(QLineF(point, dotOf(i, false)).length(), QLineF(point, dotOf(i, true)).length());
        if (distance <= kDotRadius + 1)
            return tr("Pair %1. %2: %3, %4: %5")
                .arg(QString::number(i + 1), titleOfRow(false), toQString(formatDuration(m_trial.pairs[i].beforeNs)),
                     titleOfRow(true), toQString(formatDuration(m_trial.pairs[i].afterNs)));
    }
    return tr("Each dot is a run. The lines are the two means, and the band is the 99% interval of their difference.");
}

bool TrialPlot::event(QEvent* event)
{
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    QToolTip::showText(help->globalPos(), wrappedTooltip(tooltipAt(help->pos())), this);
    return true;
}

} // namespace gapline
