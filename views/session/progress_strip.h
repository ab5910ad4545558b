#pragma once

#include <QWidget>

namespace gapline {

/// For the status bar: appears when any job takes a while, shows how far it is, and cancels it.
class ProgressStrip : public QWidget {
    Q_OBJECT

public:
    ProgressStrip();
};

} // namespace gapline
