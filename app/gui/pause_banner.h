#pragma once

#include "views/session/activity.h"

#include <QFrame>

class QAction;

namespace gapline {

/// A strip over the timeline for as long as the recording is paused, with the ways out of that.
class PauseBanner : public QFrame {
    Q_OBJECT

public:
    PauseBanner(Activity& activity, QAction* pause, QAction* leaveRunning);

protected:
    void paintEvent(QPaintEvent* event) override;
};

/// A whole sentence. Empty if it is not paused.
QString describePause(Activity::Pause pause);

} // namespace gapline
