#pragma once

#include "views/session/item_sections.h"
#include "views/session/session.h"

#include <QWidget>

class QLabel;
class QTextEdit;
class QToolButton;

namespace gapline {

class StageBar;

/// Everything about the selected segment: its cause, its line, how it compares with those like it, its finding and the
/// next step. Then its command or gap, its call stack, and last its timestamps.
class DetailsPanel : public QWidget {
    Q_OBJECT

public:
    explicit DetailsPanel(Session& session);

private:
    void refresh();
    void showStages(const Segment& segment, const Session::Insight& insight);
    void showButtons(const Segment& segment, const Session::Insight& insight);
    void changeEvent(QEvent* event) override;

    Session& m_session;
    QLabel* m_title;
    StageBar* m_stages;
    QTextEdit* m_text;
    QToolButton* m_previous;
    QToolButton* m_next;
    QToolButton* m_source;
    QToolButton* m_findingButton;
    QToolButton* m_tune;
    std::optional<size_t> m_finding;
};

} // namespace gapline
