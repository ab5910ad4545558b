#pragma once

#include <QWidget>

namespace gapline {

/// Three stages of a command, in the timeline's own colours.
QIcon applicationIcon();

/// What the window shows before it has a trace.
class StartPage : public QWidget {
    Q_OBJECT

public:
    StartPage(QAction* launch, QAction* open, QWidget* parent = nullptr);
};

} // namespace gapline
