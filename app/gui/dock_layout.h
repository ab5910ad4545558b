#pragma once

#include "app/gui/actions.h"

namespace gapline {

/// Gives the timeline the room: Details is there only while something is selected, and the tables only while a tab is
/// open. It also keeps the layout from one start to the next.
class DockLayout : public QObject {
    Q_OBJECT

public:
    DockLayout(QMainWindow& window, const Panels& panels, Session& session);

    /// As it was saved, or else the default.
    void restore();
    void save() const;
    void reset();
    /// To at least this share of the window's height.
    void growTables(double share);

private:
    void followSelection();

    QMainWindow& m_window;
    Panels m_panels;
    Session& m_session;
};

constexpr QSize kUsefulWindowSize(1600, 1000);

/// As large as is useful, and within the screen.
QSize firstWindowSize(const QScreen& screen);

} // namespace gapline
