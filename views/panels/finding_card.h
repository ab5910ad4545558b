#pragma once

#include "views/session/session.h"

#include <QWidget>

class QHBoxLayout;
class QLabel;
class QToolButton;
class QVBoxLayout;

namespace gapline {

class TrialPlot;

/// One finding: the gain, what, where and whether it is safe. Open, it also has its buttons, its trial and the fix, and
/// on request the evidence and an example. It lives no longer than the session's finding.
class FindingCard : public QWidget {
    Q_OBJECT

public:
    FindingCard(Session& session, size_t index);

    QString title() const;
    /// All that it says when it is open, as plain text.
    QString text() const;
    bool isOpen() const { return m_body && !m_body->isHidden(); }
    void setOpen(bool isOpen);
    /// Whether the evidence is shown. It must be open.
    void setExpanded(bool isExpanded);

signals:
    /// The user asks for the card before or after it.
    void stepped(int direction);
    void expanded(bool isExpanded);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    const Finding& shown() const { return m_session.findings()[m_index]; }
    QHBoxLayout* createLead();
    QHBoxLayout* createPlaceLine();
    void createBody();
    QWidget* createEvidence();
    void showTrial();
    QHBoxLayout* createButtons();
    void fitButtons();
    /// Unless one of its occurrences is selected already.
    void select();

    Session& m_session;
    size_t m_index;
    bool m_isProminent;
    QLabel* m_title;
    QLabel* m_measured;
    QVBoxLayout* m_layout;
    QWidget* m_body = nullptr; ///< Made when it is first opened, as are the next.
    std::vector<QToolButton*> m_buttons;
    TrialPlot* m_plot = nullptr;
    QToolButton* m_disclosure = nullptr;
};

} // namespace gapline
