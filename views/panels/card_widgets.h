#pragma once

// The small parts that findings and proofs are made of.

#include "views/session/session.h"
#include "views/style/look.h"

#include <QToolButton>

namespace gapline {

void setTone(QLabel* label, Tone tone);

/// Wrapped, and hidden if the text is empty.
QLabel* tonedLabel(const char* name, const QString& text, Tone tone);

/// Muted, and on one line, which ends in an ellipsis where it does not fit. Its tooltip has all of it.
QLabel* oneLineLabel(const char* name, const QString& text);

/// Shows and hides `content`, which starts hidden.
QToolButton* disclosureButton(const QString& text, QWidget* content);

/// Asks for a new measurement of the trial, with twice its pairs.
QToolButton* moreRunsButton(Activity& activity, const FixTrial& trial);

/// Offers a new recording with other settings, or a proof. It hides for any other step.
class NextStepButton : public QToolButton {
public:
    explicit NextStepButton(Activity& activity);

    void setStep(NextStep::Kind step);

private:
    NextStep::Kind m_step = NextStep::None;
};

} // namespace gapline
