#include "views/session/stepper.h"

#include "model/base/text.h"
#include "views/style/elided_label.h"
#include "views/style/icons.h"
#include "views/style/look.h"

#include <QHBoxLayout>
#include <QToolButton>

namespace gapline {
Stepper::Stepper(Session& session, bool showsTitle)
{
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(2);
    QList<QToolButton*> buttons;
    for (const int direction : {-1, 1}) {
        auto* button = buttons.emplace_back(new QToolButton);
        button->setObjectName(direction < 0 ? "previous" : "next");
        button->setIcon(iconOf(direction < 0 ? Icon::Previous : Icon::Next));
        button->setAutoRaise(true);
        button->setToolTip(direction < 0 ? tr("Previous (Shift+N)") : tr("Next (N)"));
        button->setAccessibleName(button->toolTip());
        button->setFixedSize(fontMetrics().height() + 8, fontMetrics().height() + 6);
        connect(button, &QToolButton::clicked, &session, [&session, direction] { session.step(direction); });
        layout->addWidget(button);
    }
    QLabel* label = new ElidedLabel("position");
    layout->addSpacing(4);
    layout->addWidget(label, 1);

    const auto refresh = [=, &session] {
        const EventSet* events = session.events().get();
        for (QToolButton* button : buttons)
            button->setEnabled(events && !events->items.empty());
        const QString position =
            !events || events->count == 0
                ? tr("no match")
                : (events->hasOnlyWorst ? tr("%1 of the worst %2") : tr("%1 of %2"))
                      .arg(toQString(
                               formatCount(static_cast<int64_t>(events->skippedCount + session.eventPosition()) + 1)),
                           toQString(formatCount(events->count)));
        label->setText(!events ? QString() : showsTitle ? position + ": " + toQString(events->title) : position);
    };
    connect(&session, &Session::eventsChanged, this, refresh);
    refresh();
}

} // namespace gapline
