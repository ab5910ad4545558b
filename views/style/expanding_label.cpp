#include "views/style/expanding_label.h"

#include "views/style/look.h"

#include <QPainter>

namespace gapline {

ExpandingLabel::ExpandingLabel(const char* objectName)
{
    setObjectName(objectName);
    setTextFormat(Qt::PlainText);
    setMinimumWidth(1);
}

void ExpandingLabel::setExpanded(bool isExpanded)
{
    setWordWrap(isExpanded);
    setTextInteractionFlags(isExpanded ? Qt::TextSelectableByMouse : Qt::NoTextInteraction);
    update();
}

QSize ExpandingLabel::sizeHint() const
{
    return wordWrap() ? QLabel::sizeHint() : QSize(1, fontMetrics().height());
}

QSize ExpandingLabel::minimumSizeHint() const
{
    return {1, fontMetrics().height()};
}

bool ExpandingLabel::isCut() const
{
    return !wordWrap() && (text().contains('\n') || fontMetrics().horizontalAdvance(text()) > width());
}

void ExpandingLabel::paintEvent(QPaintEvent* event)
{
    if (!isCut())
        return QLabel::paintEvent(event);
    const QString more = tr("more");
    const int room = width() - fontMetrics().horizontalAdvance(' ' + more);
    const QString start = fontMetrics().elidedText(text().replace('\n', ' '), Qt::ElideRight, room);
    QPainter painter(this);
    painter.drawText(rect(), Qt::AlignVCenter, start);
    painter.setPen(colourOf(Tone::Accent));
    painter.drawText(rect().adjusted(fontMetrics().horizontalAdvance(start + ' '), 0, 0, 0), Qt::AlignVCenter, more);
}

void ExpandingLabel::mousePressEvent(QMouseEvent* event)
{
    if (isCut())
        setExpanded(true);
    else
        QLabel::mousePressEvent(event);
}

} // namespace gapline
