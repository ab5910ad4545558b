#include "views/panels/timed_pane.h"

#include "model/base/statistics.h"
#include "model/base/text.h"
#include "views/style/look.h"

#include <QHelpEvent>
#include <QPainter>
#include <QTextBlock>
#include <QToolTip>

namespace gapline {

TimedPane::TimedPane() : m_margin(new QWidget(this))
{
    m_margin->setObjectName("timeMargin");
    m_margin->installEventFilter(this);
    m_margin->hide();
    connect(this, &QPlainTextEdit::updateRequest, m_margin, [this] { m_margin->update(); });
}

void TimedPane::setTimes(std::map<int64_t, LineTime> times, const SampledTimes& sampled)
{
    m_sampled = sampled;
    m_times = std::move(times);
    m_margin->setVisible(!m_times.empty());
    setViewportMargins(m_times.empty() ? 0 : fontMetrics().horizontalAdvance("  ~88.8 ms  "), 0, 0, 0);
    placeMargin();
    m_margin->update();
}

void TimedPane::placeMargin()
{
    m_margin->setGeometry(QRect(contentsRect().topLeft(), QSize(viewportMargins().left(), viewport()->height())));
}

void TimedPane::resizeEvent(QResizeEvent* event)
{
    TextPane::resizeEvent(event);
    placeMargin();
}

bool TimedPane::eventFilter(QObject* watched, QEvent* event)
{
    if (watched == m_margin && event->type() == QEvent::Paint) {
        paintMargin();
    } else if (watched == m_margin && event->type() == QEvent::ToolTip) {
        const auto* help = static_cast<QHelpEvent*>(event);
        const auto line = m_times.find(cursorForPosition({0, help->y()}).blockNumber());
        QToolTip::showText(help->globalPos(),
                           line == m_times.end()
                               ? QString()
                               : tr("%1 in this line and what it calls. A device was idle for %2 of that.")
                                     .arg(toQString(m_sampled.format(line->second.totalNs)),
                                          toQString(m_sampled.format(line->second.deviceIdleNs))));
        return true;
    }
    return TextPane::eventFilter(watched, event);
}

void TimedPane::paintMargin()
{
    QPainter painter(m_margin);
    const QColor base = palette().color(QPalette::Base);
    const QColor text = palette().color(QPalette::Text);
    painter.fillRect(m_margin->rect(), blend(base, text, 0.04));
    painter.setPen(text);
    int64_t mostNs = 0;
    for (const auto& [line, time] : m_times)
        mostNs = std::max(mostNs, time.totalNs);
    for (QTextBlock block = firstVisibleBlock(); block.isValid(); block = block.next()) {
        const QRect line = blockBoundingGeometry(block).translated(contentOffset()).toRect();
        if (line.top() > m_margin->height())
            break;
        const auto found = m_times.find(block.blockNumber());
        if (found == m_times.end())
            continue;
        const QRect cell(0, line.top() + 1, m_margin->width(), fontMetrics().height() - 1);
        for (const auto& [ns, colour] : {std::pair(found->second.totalNs, blend(base, text, 0.17)),
                                         {found->second.deviceIdleNs, blend(base, colourOf(Look::HostCode), 0.45)}})
            painter.fillRect(0, cell.top(), qRound(cell.width() * ratio(ns, mostNs)), cell.height(), colour);
        painter.drawText(cell.adjusted(0, 0, -fontMetrics().averageCharWidth(), 0), Qt::AlignRight | Qt::AlignVCenter,
                         toQString(m_sampled.format(found->second.totalNs)));
    }
}

} // namespace gapline
