#pragma once

#include "collector/record/run/run.h"

#include <QWidget>

class QCheckBox;
class QLineEdit;

namespace gapline {

/// A dialog's row for what an experiment leaves out of the results, and for its sandbox.
class RepeatFields : public QWidget {
    Q_OBJECT

public:
    explicit RepeatFields(const RepeatOptions& repeat);

    /// Those that it was given, with what the user has changed.
    RepeatOptions options() const;

private:
    RepeatOptions m_repeat;
    QLineEdit* m_ignored;
    QCheckBox* m_sandbox;
};

/// A sentence on how many pairs are timed, or on how long that takes.
QString describePairs(const RepeatOptions& repeat);

} // namespace gapline
