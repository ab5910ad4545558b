#pragma once

#include "views/session/session.h"

#include <QWidget>

class QLabel;

namespace gapline {

class RoundsView;

/// One round above a typical one, on one scale, with what was different in it. That is the slowest until the user
/// chooses another.
class RoundsPanel : public QWidget {
    Q_OBJECT

public:
    explicit RoundsPanel(Session& session);

    void showRound(const Part& loop, const Round& round);

private:
    void showSlowest();

    Session& m_session;
    QLabel* m_text;
    RoundsView* m_rounds;
};

} // namespace gapline
