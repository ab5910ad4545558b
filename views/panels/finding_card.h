#pragma once

#include "views/session/session.h"

#include <QWidget>

class QHBoxLayout;
class QLabel;
class QVBoxLayout;

namespace gapline {

/// One finding: what, where, the gain and whether it is safe. Open, it also has its buttons, the evidence, and the fix
/// with an example. It lives no longer than the session's finding.
class FindingCard : public QWidget {
    Q_OBJECT

public:
    FindingCard(Session& session, size_t index);

    QString title() const;
    /// All that it says when it is open, as plain text.
    QString text() const;
    bool isOpen() const { return m_body && !m_body->isHidden(); }
    void setOpen(bool isOpen);

signals:
    /// The user asks for the card before or after it.
    void stepped(int direction);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    const Finding& shown() const { return m_session.findings()[m_index]; }
    void createBody();
    QHBoxLayout* createButtons();
    /// Unless one of its occurrences is selected already.
    void select();

    Session& m_session;
    size_t m_index;
    bool m_isProminent;
    QLabel* m_title;
    QVBoxLayout* m_layout;
    QWidget* m_body = nullptr; ///< Made when it is first opened.
};

} // namespace gapline
