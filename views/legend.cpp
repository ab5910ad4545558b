#include "views/legend.h"

#include "views/look.h"

#include <QPainter>

namespace gapline {
namespace {

constexpr int kMargin = 8;
constexpr int kSwatchWidth = 20;
constexpr int kSwatchGap = 5;
constexpr int kEntryGap = 14;

constexpr std::array kEntries{Look::QueuedToSubmit, Look::SubmitToStart, Look::Kernel,     Look::Transfer,
                              Look::Idle,           Look::Unknown,       Look::Enqueue,    Look::Wait,
                              Look::Build,          Look::OtherCall,     Look::FailedCall, Look::Tracer};

} // namespace

Legend::Legend(QWidget* parent) : QWidget(parent)
{
    QFont small = font();
    small.setPointSizeF(small.pointSizeF() * 0.92);
    setFont(small);
    setAccessibleName(tr("Legend"));
}

int Legend::flow(QPainter* painter) const
{
    const int lineHeight = fontMetrics().height() + 4;
    QPoint at(kMargin, 4);
    for (const Look look : kEntries) {
        const int entryWidth = kSwatchWidth + kSwatchGap + fontMetrics().horizontalAdvance(nameOf(look));
        if (at.x() > kMargin && at.x() + entryWidth > width() - kMargin)
            at = {kMargin, at.y() + lineHeight};
        if (painter) {
            paintLook(*painter, QRect(at.x(), at.y() + 3, kSwatchWidth, lineHeight - 6), look);
            painter->drawText(QRect(at.x() + kSwatchWidth + kSwatchGap, at.y(), entryWidth, lineHeight),
                              Qt::AlignVCenter, nameOf(look));
        }
        at.rx() += entryWidth + kEntryGap;
    }
    return at.y() + lineHeight + 4;
}

void Legend::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    flow(&painter);
}

void Legend::resizeEvent(QResizeEvent* /*event*/)
{
    setFixedHeight(flow(nullptr));
}

} // namespace gapline
