#pragma once

#include <QWidget>

class QListWidget;

namespace gapline {

/// Three stages of a command, in the timeline's own colours.
QIcon applicationIcon();

/// What the window shows before it has a trace. Each entry triggers an action of the menus.
class StartPage : public QWidget {
    Q_OBJECT

public:
    StartPage(QAction* launch, QAction* open, const QList<QAction*>& examples);

    void setRecent(const QList<QAction*>& recent);

private:
    QListWidget* m_recent;
};

} // namespace gapline
