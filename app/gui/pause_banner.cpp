#include "app/gui/pause_banner.h"

#include "views/style/icons.h"
#include "views/style/look.h"

#include <QAction>
#include <QHBoxLayout>
#include <QPainter>
#include <QToolButton>

namespace gapline {

QString describePause(Activity::Pause pause)
{
    switch (pause) {
    case Activity::Pause::ByUser:
        return PauseBanner::tr("Recording is paused, and the program runs on.");
    case Activity::Pause::UntilDelay:
        return PauseBanner::tr("Recording is paused until its delay is over.");
    case Activity::Pause::BetweenSlices:
        return PauseBanner::tr("Recording is paused after a slice, and the program runs on.");
    case Activity::Pause::None:
        break;
    }
    return {};
}

PauseBanner::PauseBanner(Activity& activity, QAction* pause, QAction* leaveRunning)
{
    setObjectName("pauseBanner");
    QLabel* text = wrappedLabel("paused");
    embolden(text);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(14, 3, 6, 3);
    row->addWidget(text, 1);
    const auto addButton = [&](const char* name, QAction* action) {
        auto* button = new QToolButton;
        button->setObjectName(name);
        button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
        connect(button, &QToolButton::clicked, action, &QAction::trigger);
        row->addWidget(button);
        return button;
    };
    QToolButton* resume = addButton("resume", pause);
    resume->setIcon(iconOf(Icon::Launch));
    QToolButton* leave = addButton("leave", leaveRunning);
    leave->setText(tr("End the recording"));
    leave->setToolTip(tr("End the recording, and leave the program running"));
    connect(&activity, &Activity::pauseChanged, this, [=, this, &activity] {
        text->setText(describePause(activity.pause()));
        resume->setText(activity.pause() == Activity::Pause::BetweenSlices ? tr("Record another slice") : tr("Resume"));
        setVisible(activity.isPaused());
    });
    hide();
}

void PauseBanner::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    painter.fillRect(rect(), blend(palette().color(QPalette::Base), colourOf(Tone::Caution), 0.2));
    painter.fillRect(0, 0, 5, height(), colourOf(Tone::Caution));
}

} // namespace gapline
