#include "views/kernel/cost_margin.h"

#include "views/style/look.h"

#include <QApplication>
#include <QPainter>

namespace gapline {
namespace {

constexpr int kCellPadding = 6;

} // namespace

CostMargin::CostMargin(QWidget* editor, std::function<std::vector<Row>()> visibleRows)
    : QWidget(editor), m_visibleRows(std::move(visibleRows))
{
    setFont(QApplication::font());
}

void CostMargin::fitTo(const std::vector<const LineCost*>& costs, int64_t lastNumber)
{
    const auto widthOf = [&](const QString& text) { return fontMetrics().horizontalAdvance(text) + 2 * kCellPadding; };
    m_runsWidth = m_costWidth = m_problemWidth = 0;
    for (const LineCost* cost : costs) {
        m_runsWidth = widthOf("88.8M");
        if (!cost->saving.isEmpty())
            m_costWidth = std::max({m_costWidth, widthOf("888 ms 88%"), widthOf(cost->saving) + 2});
        if (!cost->problem.isEmpty())
            m_problemWidth = std::max({m_problemWidth, widthOf(cost->problem), widthOf(tr("Problem"))});
    }
    m_numberWidth = widthOf(QString(std::max<qsizetype>(QString::number(lastNumber).size(), 3), '8'));
    update();
}

void CostMargin::setStale(bool isStale)
{
    m_isStale = isStale;
    update();
}

void CostMargin::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    const QColor base = palette().color(QPalette::Base);
    painter.fillRect(rect(), blend(base, palette().color(QPalette::Text), 0.035));
    painter.setPen(colourOf(Tone::Muted));
    int left = 0;
    for (const auto& [title, width, alignment] : {std::tuple(tr("Runs"), m_runsWidth, Qt::AlignRight),
                                                  {tr("Cost"), m_costWidth, Qt::AlignLeft},
                                                  {tr("Problem"), m_problemWidth, Qt::AlignLeft}}) {
        if (width > 0)
            painter.drawText(left + kCellPadding, 0, width - 2 * kCellPadding, titleHeight(),
                             static_cast<int>(alignment | Qt::AlignVCenter), title);
        left += width;
    }

    painter.setClipRect(0, titleHeight(), width(), height());
    for (const Row& row : m_visibleRows()) {
        const QRect line(0, titleHeight() + row.top, width(), parentWidget()->fontMetrics().lineSpacing());
        if (row.hasError)
            painter.fillRect(line, blend(base, colourOf(Tone::Bad), 0.15));
        else if (row.isCurrent)
            painter.fillRect(line, blend(base, colourOf(Tone::Accent), 0.12));
        painter.setFont(font());
        painter.setPen(colourOf(row.hasError ? Tone::Bad : Tone::Muted));
        painter.drawText(line.adjusted(0, 0, -kCellPadding, 0), Qt::AlignRight | Qt::AlignVCenter,
                         QString::number(row.number));
        if (row.cost)
            paintCost(painter, *row.cost, line.top());
    }
}

void CostMargin::paintCost(QPainter& painter, const LineCost& cost, int top) const
{
    const int height = parentWidget()->fontMetrics().lineSpacing();
    const QColor base = palette().color(QPalette::Base);
    const QColor faint = blend(base, palette().color(QPalette::Text), 0.4);
    const auto write = [&](int left, int width, Qt::Alignment alignment, const QColor& colour, const QString& text) {
        painter.setPen(m_isStale ? faint : colour);
        painter.drawText(QRect(left + kCellPadding, top, width - 2 * kCellPadding, height),
                         static_cast<int>(alignment | Qt::AlignVCenter), text);
    };
    QFont figures = font();
    figures.setStrikeOut(m_isStale);
    painter.setFont(figures);
    write(0, m_runsWidth, Qt::AlignRight, colourOf(Tone::Muted), cost.runs);
    if (cost.share > 0 && !m_isStale) {
        const int length = std::max(2, qRound(m_costWidth * std::min(cost.share, 1.0)));
        painter.fillRect(m_runsWidth, top + 1, m_costWidth, height - 2, blend(base, colourOf(Look::Kernel), 0.12));
        painter.fillRect(m_runsWidth, top + 1, length, height - 2, blend(base, colourOf(Look::Kernel), 0.45));
    }
    write(m_runsWidth, m_costWidth, Qt::AlignLeft, palette().color(QPalette::Text), cost.saving);
    write(m_runsWidth + m_costWidth, m_problemWidth, Qt::AlignLeft, colourOf(Tone::Caution), cost.problem);
}

} // namespace gapline
