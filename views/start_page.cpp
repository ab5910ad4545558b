#include "views/start_page.h"

#include "views/look.h"

#include <QAction>
#include <QLabel>
#include <QPainter>
#include <QPushButton>
#include <QVBoxLayout>

namespace gapline {

QIcon applicationIcon()
{
    QPixmap picture(128, 128);
    picture.fill(Qt::transparent);
    QPainter painter(&picture);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    int step = 0;
    for (const Look look : {Look::QueuedToSubmit, Look::SubmitToStart, Look::Kernel}) {
        painter.setBrush(colourOf(look));
        painter.drawRoundedRect(4 + 30 * step, 12 + 37 * step, 60, 30, 6, 6);
        ++step;
    }
    painter.end();
    return picture;
}

StartPage::StartPage(QAction* launch, QAction* open, QWidget* parent) : QWidget(parent)
{
    auto* icon = new QLabel;
    icon->setPixmap(applicationIcon().pixmap(72));
    auto* title = new QLabel("Gapline");
    QFont large = font();
    large.setPointSizeF(large.pointSizeF() * 2.2);
    title->setFont(large);

    auto* buttons = new QHBoxLayout;
    buttons->addStretch();
    for (const auto& [action, text] :
         {std::pair(launch, tr("Launch a Program…")), std::pair(open, tr("Open a Trace…"))}) {
        auto* button = new QPushButton(action->icon(), text);
        button->setMinimumSize(26 * fontMetrics().horizontalAdvance('n'), 2 * fontMetrics().height() + 6);
        connect(button, &QPushButton::clicked, action, &QAction::trigger);
        buttons->addWidget(button);
    }
    buttons->addStretch();

    auto* layout = new QVBoxLayout(this);
    layout->addStretch(2);
    for (QLabel* label :
         {icon, title, new QLabel(tr("See what an OpenCL program's device does, and when it does nothing."))})
        layout->addWidget(label, 0, Qt::AlignHCenter);
    layout->addSpacing(fontMetrics().height());
    layout->addLayout(buttons);
    layout->addStretch(3);
}

} // namespace gapline
