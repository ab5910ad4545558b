#include "views/style/stage_bar.h"

#include "model/base/statistics.h"
#include "model/base/text.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

namespace gapline {

StageBar::StageBar()
{
    setFixedHeight(fontMetrics().height() + 10);
    setMouseTracking(true);
    hide();
}

void StageBar::setStages(std::vector<Stage> stages)
{
    m_stages = std::move(stages);
    m_totalNs = 0;
    for (const Stage& stage : m_stages)
        addTo(m_totalNs, std::max<int64_t>(stage.ns, 0));
    setVisible(m_totalNs > 0);
    update();
}

QRect StageBar::rectOf(size_t stage) const
{
    constexpr int kMinWidth = 2;
    const auto count = std::count_if(m_stages.begin(), m_stages.end(), [](const Stage& s) { return s.ns > 0; });
    const auto widthOf = [&](size_t i) {
        return m_stages[i].ns > 0
                   ? kMinWidth + static_cast<double>(width() - kMinWidth * count) * ratio(m_stages[i].ns, m_totalNs)
                   : 0;
    };
    double left = 0;
    for (size_t i = 0; i < stage; ++i)
        left += widthOf(i);
    return {qRound(left), 0, qRound(left + widthOf(stage)) - qRound(left), height()};
}

std::optional<size_t> StageBar::stageAt(const QPoint& point) const
{
    for (size_t i = 0; i < m_stages.size(); ++i) {
        if (rectOf(i).contains(point))
            return i;
    }
    return std::nullopt;
}

void StageBar::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    for (size_t i = 0; i < m_stages.size(); ++i) {
        const Stage& stage = m_stages[i];
        const QRect rect = rectOf(i);
        if (stage.colour.isValid())
            paintSolid(painter, rect, stage.colour);
        else
            paintLook(painter, rect, stage.look);
        painter.setPen(stage.colour.isValid() ? textColourOn(stage.colour) : textColourOn(stage.look));
        const QString figure =
            toQString(stage.name.isEmpty() ? formatDuration(stage.ns) : formatShare(stage.ns, m_totalNs));
        for (const QString& label :
             {QString((stage.name.isEmpty() ? stage.caption : stage.name) + ' ' + figure), figure}) {
            if (fontMetrics().horizontalAdvance(label) + 6 < rect.width()) {
                painter.drawText(rect, Qt::AlignCenter, label);
                break;
            }
        }
    }
}

void StageBar::mouseMoveEvent(QMouseEvent* event)
{
    const std::optional<size_t> at = stageAt(event->pos());
    if (!at)
        return;
    const Stage& stage = m_stages[*at];
    setCursor(stage.name.isEmpty() ? Qt::ArrowCursor : Qt::PointingHandCursor);
    QToolTip::showText(
        event->globalPosition().toPoint(),
        plainTooltip(QString("%1: %2 (%3)")
                         .arg(stage.name.isEmpty() ? stage.caption : stage.name, toQString(formatDuration(stage.ns)),
                              toQString(formatShare(stage.ns, m_totalNs)))),
        this);
}

void StageBar::mousePressEvent(QMouseEvent* event)
{
    if (const std::optional<size_t> at = stageAt(event->pos()))
        emit chosen(*at);
}

} // namespace gapline
