#pragma once

#include <QToolButton>

namespace gapline {

/// It has the action's short text, and leaves the focus in the editor.
inline QToolButton* buttonFor(QAction* action)
{
    auto* button = new QToolButton;
    button->setDefaultAction(action);
    button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    button->setFocusPolicy(Qt::TabFocus);
    return button;
}

} // namespace gapline
