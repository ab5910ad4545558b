#include "views/panels/card_widgets.h"

#include "views/style/elided_label.h"
#include "views/style/icons.h"

namespace gapline {
namespace {

QString titleOfStep(NextStep::Kind step)
{
    switch (step) {
    case NextStep::RecordSamples:
        return QObject::tr("Record with samples");
    case NextStep::TimeAllCommands:
        return QObject::tr("Record with all commands timed");
    case NextStep::TimeAutomatically:
        return QObject::tr("Record with automatic timing");
    case NextStep::Prove:
        return QObject::tr("Prove…");
    case NextStep::None:
    case NextStep::Tune:
    case NextStep::Try:
        break;
    }
    return {};
}

} // namespace

void setTone(QLabel* label, Tone tone)
{
    QPalette palette;
    palette.setColor(QPalette::WindowText, colourOf(tone));
    label->setPalette(palette);
    label->setForegroundRole(QPalette::WindowText);
}

QLabel* tonedLabel(const char* name, const QString& text, Tone tone)
{
    QLabel* label = wrappedLabel(name, text);
    setTone(label, tone);
    if (text.isEmpty())
        label->hide();
    return label;
}

QLabel* oneLineLabel(const char* name, const QString& text)
{
    auto* label = new ElidedLabel(name, Tone::Muted);
    label->setText(text);
    if (!text.isEmpty())
        label->setToolTip(wrappedTooltip(text));
    return label;
}

QToolButton* disclosureButton(const QString& text, QWidget* content)
{
    auto* button = new QToolButton;
    button->setObjectName("disclose");
    button->setText(text);
    button->setAutoRaise(true);
    button->setCheckable(true);
    button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    button->setArrowType(Qt::RightArrow);
    const int side = button->fontMetrics().height() * 2 / 3;
    button->setIconSize({side, side});
    content->hide();
    QObject::connect(button, &QToolButton::toggled, content, [button, content](bool isShown) {
        button->setArrowType(isShown ? Qt::DownArrow : Qt::RightArrow);
        content->setVisible(isShown);
    });
    return button;
}

QToolButton* moreRunsButton(Activity& activity, const FixTrial& trial)
{
    auto* button = new QToolButton;
    button->setObjectName("moreRuns");
    button->setIcon(iconOf(Icon::Again));
    button->setText(QObject::tr("More runs"));
    button->setToolTip(QObject::tr("Measure it again with twice as many pairs, for a narrower interval"));
    button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    QObject::connect(button, &QToolButton::clicked, &activity,
                     [&activity, trial] { emit activity.moreRunsAsked(trial); });
    return button;
}

NextStepButton::NextStepButton(Activity& activity)
{
    setObjectName("nextStep");
    setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    connect(this, &QToolButton::clicked, this, [this, &activity] { emit activity.stepAsked(m_step); });
    hide();
}

void NextStepButton::setStep(NextStep::Kind step)
{
    m_step = step;
    setText(titleOfStep(step));
    setIcon(iconOf(step == NextStep::Prove ? Icon::Prove : Icon::Again));
    setHidden(text().isEmpty());
}

} // namespace gapline
