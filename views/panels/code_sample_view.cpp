#include "views/panels/code_sample_view.h"

#include "views/style/look.h"
#include "views/style/text_pane.h"

#include <QPainter>

namespace gapline {
namespace {

constexpr int kCodePadding = 4;

QString textOfLine(const CodeLine& line)
{
    return QChar(line.change) + (' ' + toQString(std::string(line.text)));
}

} // namespace

CodeSampleView::CodeSampleView(std::vector<CodeLine> lines) : m_lines(std::move(lines))
{
    QFont fixed = fixedFontLike(font());
    fixed.setPointSizeF(fixed.pointSizeF() * 0.92);
    setFont(fixed);
    setFixedHeight(static_cast<int>(m_lines.size() + 1) * fontMetrics().height() + 2 * kCodePadding);
    setAccessibleName(tr("Example"));
    setAccessibleDescription(text());
    setToolTip(tr("An example of the change, not your own code: − before, + after"));
}

QString CodeSampleView::text() const
{
    if (m_lines.empty())
        return {};
    QStringList lines{caption()};
    std::transform(m_lines.begin(), m_lines.end(), std::back_inserter(lines), textOfLine);
    return lines.join('\n');
}

void CodeSampleView::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    const QColor ink = palette().color(QPalette::Text);
    const QColor paper = blend(palette().color(QPalette::Base), ink, 0.045);
    painter.fillRect(rect(), paper);
    QRect row(0, kCodePadding, width(), fontMetrics().height());
    QFont italic = parentWidget() ? parentWidget()->font() : font();
    italic.setItalic(true);
    painter.setFont(italic);
    painter.setPen(colourOf(Tone::Muted));
    painter.drawText(row.adjusted(kCodePadding, -2, 0, 0), Qt::AlignVCenter, caption());
    painter.setFont(font());
    row.translate(0, row.height());
    for (const CodeLine& line : m_lines) {
        if (line.change != CodeLine::Kept)
            painter.fillRect(row,
                             blend(paper, colourOf(line.change == CodeLine::Added ? Tone::Good : Tone::Bad), 0.17));
        painter.setPen(line.change == CodeLine::Kept ? colourOf(Tone::Muted) : ink);
        painter.drawText(row.adjusted(kCodePadding, 0, 0, 0), Qt::AlignVCenter,
                         fontMetrics().elidedText(textOfLine(line), Qt::ElideRight, width() - kCodePadding));
        row.translate(0, row.height());
    }
}

} // namespace gapline
