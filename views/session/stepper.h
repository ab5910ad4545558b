#pragma once

#include "views/session/session.h"

#include <QWidget>

namespace gapline {

/// "‹ 3 of 40 ›", for the events that the session is stepping through.
class Stepper : public QWidget {
    Q_OBJECT

public:
    Stepper(Session& session, bool showsTitle);
};

} // namespace gapline
