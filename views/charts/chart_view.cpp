#include "views/charts/chart_view.h"

#include "model/base/statistics.h"

#include <QApplication>
#include <QBarSet>
#include <QCategoryAxis>
#include <QGraphicsLayout>
#include <QLegend>
#include <QRegularExpression>
#include <QScatterSeries>
#include <QStackedBarSeries>
#include <QToolTip>
#include <cmath>

namespace gapline {
namespace {

constexpr int kReachPixels = 10;
constexpr size_t kMaxBarLabels = 12;
constexpr double kWidestLinearSpread = 20;

QString labelFor(double value, Unit unit)
{
    Table cell{{{"", unit}}};
    cell.setRows({{static_cast<int64_t>(std::llround(std::min(value, 1e18)))}});
    static const QRegularExpression kZeros("(\\.\\d*[1-9])0+ |\\.0+ ");
    return toQString(cell.text(0, 0)).replace(kZeros, "\\1 ");
}

QCategoryAxis* makeAxis(double low, double high)
{
    const QColor base = QApplication::palette().color(QPalette::Base);
    const QColor text = QApplication::palette().color(QPalette::Text);
    auto* axis = new QCategoryAxis;
    axis->setRange(low, high);
    axis->setStartValue(low - 1);
    axis->setLabelsPosition(QCategoryAxis::AxisLabelsPositionOnValue);
    axis->setLabelsFont(QApplication::font());
    axis->setLabelsColor(blend(base, text, 0.75));
    axis->setGridLineColor(blend(base, text, 0.1));
    axis->setLinePenColor(blend(base, text, 0.3));
    axis->setTruncateLabels(false);
    return axis;
}

void setAxisTitle(QAbstractAxis* axis, const std::string& title)
{
    axis->setTitleFont(QApplication::font());
    axis->setTitleBrush(colourOf(Tone::Muted));
    axis->setTitleText(toQString(title));
}

/// With about this many labels, at round values.
QCategoryAxis* roundAxis(double low, double high, int count, Unit unit)
{
    const double rough = std::max((high - low) / count, 1.0);
    const double power = std::pow(10, std::floor(std::log10(rough)));
    const double step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : rough > power ? 2 : 1);
    QCategoryAxis* axis = makeAxis(low, std::max(high, low + 1));
    for (auto i = static_cast<int64_t>(std::ceil(std::max(low, 0.0) / step)); static_cast<double>(i) * step <= high;
         ++i)
        axis->append(i == 0 ? "0" : labelFor(static_cast<double>(i) * step, unit), static_cast<double>(i) * step);
    return axis;
}

} // namespace

ChartView::ChartView()
{
    setAccessibleName(tr("Chart"));
    setFrameShape(QFrame::NoFrame);
    setRenderHint(QPainter::Antialiasing);
    setMouseTracking(true);
}

double ChartView::xOf(size_t mark) const
{
    return m_data.hasBars         ? static_cast<double>(mark)
           : m_data.isLogarithmic ? std::log2(m_data.marks[mark].x)
                                  : m_data.marks[mark].x;
}

double ChartView::yOf(size_t mark) const
{
    return m_isYLogarithmic ? std::log10(std::max(m_data.marks[mark].y, 1.0)) : m_data.marks[mark].y;
}

void ChartView::addBars(const std::vector<QColor>& colours)
{
    auto* series = new QStackedBarSeries;
    series->setBarWidth(m_data.series.size() == 1 ? 0.97 : m_data.marks.size() < 4 ? 0.35 : 0.75);
    for (size_t s = 0; s < m_data.series.size(); ++s) {
        auto* set = new QBarSet(QString());
        for (const Chart::Mark& mark : m_data.marks)
            *set << (mark.series == s ? mark.y : 0);
        series->append(set);
        set->setColor(colours[s]);
        set->setPen(Qt::NoPen);
    }
    chart()->addSeries(series);
    QCategoryAxis* axis = makeAxis(-0.5, static_cast<double>(m_data.marks.size()) - 0.5);
    // The label of a bin stands at its lower edge.
    const double shift = m_data.series.size() == 1 ? -0.5 : 0;
    for (size_t i = 0; i < m_data.marks.size(); i += m_data.marks.size() / kMaxBarLabels + 1) {
        const QString value = shift == 0 ? "<br>" + labelFor(m_data.marks[i].y, m_data.y.unit) : QString();
        axis->append("<center>" + toQString(m_data.marks[i].label) + value + "</center>",
                     static_cast<double>(i) + shift);
    }
    axis->setGridLineVisible(false);
    chart()->addAxis(axis, Qt::AlignBottom);
}

void ChartView::addPoints(const std::vector<QColor>& colours)
{
    double low = xOf(0);
    double high = low;
    for (size_t s = 0; s < m_data.series.size(); ++s) {
        auto* series = new QScatterSeries;
        // Qt Charts takes every text as HTML.
        series->setName(toQString(m_data.series[s]).toHtmlEscaped());
        series->setMarkerShape(static_cast<QScatterSeries::MarkerShape>(s % 6));
        series->setMarkerSize(m_data.marks.size() > 40 ? 6 : 10);
        series->setColor(colours[s]);
        series->setBorderColor(Qt::transparent);
        for (size_t i = 0; i < m_data.marks.size(); ++i) {
            if (m_data.marks[i].series == s)
                series->append(xOf(i), yOf(i));
            low = std::min(low, xOf(i));
            high = std::max(high, xOf(i));
        }
        chart()->addSeries(series);
        series->setVisible(series->count() > 0);
    }
    const double margin = std::max((high - low) / 30, m_data.isLogarithmic ? 1 : high / 100);
    QCategoryAxis* axis = m_data.isLogarithmic ? makeAxis(low - margin, high + margin)
                                               : roundAxis(low - margin, high + margin, 6, m_data.x.unit);
    for (int power = static_cast<int>(std::min(low, 64.0)); m_data.isLogarithmic && power <= high + margin;
         power += static_cast<int>(high - low) / 8 + 1)
        axis->append(labelFor(std::exp2(power), m_data.x.unit), power);
    chart()->addAxis(axis, Qt::AlignBottom);
}

void ChartView::addValueAxis()
{
    double low = yOf(0);
    double high = low;
    for (size_t i = 0; i < m_data.marks.size(); ++i) {
        low = std::min(low, yOf(i));
        high = std::max(high, yOf(i));
    }
    QCategoryAxis* axis =
        m_isYLogarithmic ? makeAxis(std::floor(low), high + 0.15) : roundAxis(0, 1.1 * high, 4, m_data.y.unit);
    for (int power = static_cast<int>(m_isYLogarithmic ? low : 0); m_isYLogarithmic && power <= high + 0.15; ++power)
        axis->append(labelFor(std::pow(10, power), m_data.y.unit), power);
    setAxisTitle(axis, m_data.y.title + (m_isYLogarithmic ? ", log" : ""));
    chart()->addAxis(axis, Qt::AlignLeft);
}

void ChartView::show(Chart data, const std::vector<QColor>& colours)
{
    m_data = std::move(data);
    m_current.reset();
    const std::unique_ptr<QChart> old(chart());
    setChart(new QChart);
    chart()->layout()->setContentsMargins(0, 0, 0, 0);
    chart()->setMargins({6, 4, 12, 0});
    chart()->setBackgroundRoundness(0);
    chart()->setBackgroundBrush(QApplication::palette().base());
    chart()->setBackgroundPen(Qt::NoPen);
    chart()->legend()->setVisible(!m_data.hasBars);
    chart()->legend()->setAlignment(Qt::AlignRight);
    chart()->legend()->setFont(QApplication::font());
    chart()->legend()->setMarkerShape(QLegend::MarkerShapeFromSeries);
    chart()->legend()->setLabelColor(QApplication::palette().color(QPalette::Text));
    if (m_data.marks.empty())
        return;
    // One outlier must not press all the other points flat.
    std::vector<int64_t> values;
    values.reserve(m_data.marks.size());
    for (const Chart::Mark& mark : m_data.marks)
        values.push_back(static_cast<int64_t>(std::min(mark.y, 1e18)));
    m_isYLogarithmic = !m_data.hasBars && ratio(quantile(values, 1), quantile(values, 0.25)) > kWidestLinearSpread;
    m_data.hasBars ? addBars(colours) : addPoints(colours);
    addValueAxis();
    setAxisTitle(chart()->axes(Qt::Horizontal)[0], m_data.x.title);
    for (QAbstractSeries* series : chart()->series()) {
        for (QAbstractAxis* axis : chart()->axes())
            series->attachAxis(axis);
    }
}

QPoint ChartView::positionOf(size_t mark) const
{
    return mapFromScene(chart()->mapToScene(chart()->mapToPosition({xOf(mark), yOf(mark)}, chart()->series()[0])));
}

/// A bar can be too low to hit, so its whole column counts.
std::optional<size_t> ChartView::markAt(const QPoint& point) const
{
    std::optional<size_t> best;
    double nearest =
        m_data.hasBars ? chart()->plotArea().width() / static_cast<double>(2 * m_data.marks.size()) : kReachPixels;
    for (size_t i = 0; i < m_data.marks.size(); ++i) {
        const QPoint offset = positionOf(i) - point;
        if (const double distance = std::hypot(offset.x(), m_data.hasBars ? 0 : offset.y()); distance < nearest) {
            best = i;
            nearest = distance;
        }
    }
    return best;
}

void ChartView::point(std::optional<size_t> mark)
{
    if (std::exchange(m_current, mark) == mark)
        return;
    viewport()->setCursor(mark ? Qt::PointingHandCursor : Qt::ArrowCursor);
    viewport()->update();
    emit pointed(mark ? toQString(m_data.marks[*mark].text) : QString());
}

void ChartView::mouseMoveEvent(QMouseEvent* event)
{
    point(markAt(event->pos()));
    QToolTip::showText(event->globalPosition().toPoint(),
                       m_current ? plainTooltip(toQString(m_data.marks[*m_current].text)) : QString(), this);
}

void ChartView::mousePressEvent(QMouseEvent* event)
{
    point(markAt(event->pos()));
    if (m_current)
        emit chosen(m_data.marks[*m_current].events);
}

void ChartView::keyPressEvent(QKeyEvent* event)
{
    const size_t count = m_data.marks.size();
    if (count > 0 && (event->key() == Qt::Key_Left || event->key() == Qt::Key_Right))
        point(m_current ? (*m_current + (event->key() == Qt::Key_Left ? count - 1 : 1)) % count : 0);
    else if (m_current && (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter))
        emit chosen(m_data.marks[*m_current].events);
    else
        event->ignore();
}

void ChartView::drawForeground(QPainter* painter, const QRectF& /*rect*/)
{
    if (!m_current)
        return;
    painter->setPen(QPen(QApplication::palette().color(QPalette::Text), 1.5));
    painter->drawEllipse(mapToScene(positionOf(*m_current)), 6, 6);
}

} // namespace gapline
