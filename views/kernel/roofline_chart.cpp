#include "views/kernel/roofline_chart.h"

#include "model/base/statistics.h"
#include "model/base/text.h"
#include "views/style/look.h"

#include <QPainter>
#include <cmath>

namespace gapline {
namespace {

constexpr double kFlopsInGiga = 1e9;
constexpr double kDotRadius = 4.5;

/// "0.01", "250", "10000".
QString plainFigure(double value)
{
    const int decimals = std::max(0, 2 - static_cast<int>(std::floor(std::log10(value))));
    return QString::number(QString::number(value, 'f', decimals).toDouble(), 'g', 6);
}

QString describeFlopRate(double flopsPerSecond)
{
    return plainFigure(flopsPerSecond / kFlopsInGiga) + " GFLOP/s";
}

/// Whole powers of ten around some values.
struct Decades {
    int first = 0;
    int last = 0;

    explicit Decades(const std::vector<double>& values)
    {
        // Nothing is to lie on the edge of the chart.
        constexpr double kRoom = 0.25;
        const auto [least, most] = std::ranges::minmax(values);
        first = static_cast<int>(std::floor(std::log10(least) - kRoom));
        last = static_cast<int>(std::ceil(std::log10(most) + kRoom));
    }

    double shareOf(double value) const { return (std::log10(value) - first) / (last - first); }
};

} // namespace

struct RooflineChart::Axes {
    Decades x;
    Decades y;
    QRectF plot;

    QPointF at(double flopsPerByte, double flopsPerSecond) const
    {
        return {plot.left() + plot.width() * x.shareOf(flopsPerByte),
                plot.bottom() - plot.height() * y.shareOf(flopsPerSecond)};
    }
};

RooflineChart::RooflineChart()
{
    setObjectName("roofline");
    setAccessibleName(tr("Roofline"));
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
}

void RooflineChart::setContent(const std::optional<DeviceLimits>& limits, std::vector<Mark> marks)
{
    const bool hasRoofs = limits && limits->floatRate > 0 && limits->memoryRate > 0;
    m_limits = hasRoofs ? limits : std::nullopt;
    m_marks = std::move(marks);
    QStringList lines;
    for (const Mark& mark : m_marks)
        lines << tr("%1: %2, at %3 flops for each byte that it must move")
                     .arg(mark.name, describeFlopRate(mark.point.flopsPerSecond), plainFigure(mark.point.flopsPerByte));
    setToolTip(lines.isEmpty() ? QString() : plainTooltip(lines.join('\n')));
    setAccessibleDescription(lines.join('\n'));
    update();
}

RooflineChart::Axes RooflineChart::axes() const
{
    std::vector<double> xs;
    std::vector<double> ys;
    for (const Mark& mark : m_marks) {
        xs.push_back(mark.point.flopsPerByte);
        ys.push_back(mark.point.flopsPerSecond);
    }
    if (m_limits) {
        // Each roof needs some length for its label.
        const double ridge = ratio(m_limits->floatRate, m_limits->memoryRate);
        xs.insert(xs.end(), {ridge / 10, ridge * 10});
        ys.insert(ys.end(), {static_cast<double>(m_limits->floatRate) / 10, static_cast<double>(m_limits->floatRate)});
    }
    const int line = fontMetrics().height();
    const int left = fontMetrics().horizontalAdvance("0.001") + 12;
    return {Decades(xs), Decades(ys), QRectF(rect()).adjusted(left, line + 8, -line, -line - 8)};
}

void RooflineChart::paintEvent(QPaintEvent* /*event*/)
{
    if (!m_limits && m_marks.empty())
        return;
    const Axes shown = axes();
    if (shown.plot.height() < fontMetrics().height() || shown.plot.width() <= 0)
        return;
    QPainter painter(this);
    paintGrid(painter, shown);
    painter.setRenderHint(QPainter::Antialiasing);
    if (m_limits)
        paintRoofs(painter, shown);
    paintMarks(painter, shown);
}

void RooflineChart::paintGrid(QPainter& painter, const Axes& axes) const
{
    const QRectF& plot = axes.plot;
    const QColor grid = blend(palette().color(QPalette::Base), palette().color(QPalette::Text), 0.1);
    const int line = fontMetrics().height();
    const QString unit = tr("flops per byte");
    const double unitLeft = width() - fontMetrics().horizontalAdvance(unit) - 6;
    for (int power = axes.x.first; power <= axes.x.last; ++power) {
        const double value = std::pow(10, power);
        const double x = axes.at(value, 1).x();
        painter.setPen(grid);
        painter.drawLine(QLineF(x, plot.top(), x, plot.bottom()));
        painter.setPen(colourOf(Tone::Muted));
        if (x + fontMetrics().horizontalAdvance(plainFigure(value)) < unitLeft)
            painter.drawText(QRectF(x - 40, plot.bottom() + 5, 80, line), Qt::AlignHCenter, plainFigure(value));
    }
    painter.drawText(QRectF(unitLeft, plot.bottom() + 5, width(), line), unit);

    const double decadeHeight = plot.height() / (axes.y.last - axes.y.first);
    const int labelStep = static_cast<int>(std::ceil(line / decadeHeight));
    for (int power = axes.y.first; power <= axes.y.last; ++power) {
        const double value = std::pow(10, power);
        const double y = axes.at(1, value).y();
        painter.setPen(grid);
        painter.drawLine(QLineF(plot.left(), y, plot.right(), y));
        painter.setPen(colourOf(Tone::Muted));
        if ((axes.y.last - power) % labelStep == 0)
            painter.drawText(QRectF(0, y - line / 2.0, plot.left() - 5, line), Qt::AlignRight,
                             plainFigure(value / kFlopsInGiga));
    }
    painter.drawText(QRectF(6, 1, width(), line), tr("GFLOP/s"));
}

void RooflineChart::paintRoofs(QPainter& painter, const Axes& axes) const
{
    const auto floatRate = static_cast<double>(m_limits->floatRate);
    const auto memoryRate = static_cast<double>(m_limits->memoryRate);
    const double firstX = std::max(std::pow(10, axes.x.first), std::pow(10, axes.y.first) / memoryRate);
    const QPointF foot = axes.at(firstX, firstX * memoryRate);
    const QPointF ridge = axes.at(floatRate / memoryRate, floatRate);
    const QPointF end(axes.plot.right(), ridge.y());
    painter.setPen(QPen(palette().color(QPalette::Text), 1.5));
    painter.drawPolyline(QPolygonF{foot, ridge, end});

    // Where a roof is short, the unit has to tell what it is.
    const auto labelFor = [&](const QLineF& roof, const QString& name, const QString& rate) {
        const QString both = name + ' ' + rate;
        return fontMetrics().horizontalAdvance(both) + fontMetrics().height() < roof.length() ? both : rate;
    };
    const QLineF slope(foot, ridge);
    const QString memory = labelFor(slope, tr("memory"), toQString(formatRate(m_limits->memoryRate, 1'000'000'000)));
    const QString arithmetic = labelFor({ridge, end}, tr("floats"), describeFlopRate(floatRate));
    painter.drawText(end - QPointF(fontMetrics().horizontalAdvance(arithmetic) + 2, 5), arithmetic);
    painter.save();
    painter.translate(slope.center());
    painter.rotate(-slope.angle());
    painter.drawText(QPointF(-fontMetrics().horizontalAdvance(memory) / 2.0, -5), memory);
    painter.restore();
}

void RooflineChart::paintMarks(QPainter& painter, const Axes& axes) const
{
    std::optional<QRectF> earlierLabel;
    for (const auto& [name, point, isOriginal] : m_marks) {
        const QPointF dot = axes.at(point.flopsPerByte, point.flopsPerSecond);
        const QColor colour = isOriginal ? colourOf(Look::Kernel) : colourOf(Tone::Accent);
        painter.setPen(palette().color(QPalette::Base));
        painter.setBrush(colour);
        painter.drawEllipse(dot, kDotRadius, kDotRadius);

        const QString text = QString("%1, %2").arg(name, describeFlopRate(point.flopsPerSecond));
        QRectF label(0, 0, fontMetrics().horizontalAdvance(text) + 2, fontMetrics().height());
        label.moveCenter(dot);
        label.moveLeft(dot.x() + 2 * kDotRadius);
        if (label.right() > width())
            label.moveRight(dot.x() - 2 * kDotRadius);
        if (earlierLabel && earlierLabel->intersects(label)) {
            const bool isAbove = label.top() < earlierLabel->top();
            label.moveTop(isAbove ? earlierLabel->top() - label.height() : earlierLabel->bottom());
        }
        earlierLabel = label;
        painter.setPen(isOriginal ? palette().color(QPalette::Text) : colour);
        painter.drawText(label, text);
    }
}

} // namespace gapline
