#pragma once

#include "views/session/session.h"

#include <QWidget>

class QHBoxLayout;
class QLabel;
class QToolButton;

namespace gapline {

class NextStepButton;
class ExpandingLabel;

/// The answer, above the timeline: the verdict of the run or of the selected range, or how two runs compare.
class HeadlinePanel : public QWidget {
    Q_OBJECT

public:
    explicit HeadlinePanel(Session& session);

    /// At the end of the first line.
    void addControl(QWidget* control);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    void refresh();

    Session& m_session;
    QLabel* m_title;
    QLabel* m_scope;
    ExpandingLabel* m_text;
    ExpandingLabel* m_caveat;
    QToolButton* m_clear;
    NextStepButton* m_step;
    QHBoxLayout* m_firstLine;
    Verdict::Bound m_bound = Verdict::Unknown;
};

} // namespace gapline
