#pragma once

#include "views/session/finding_key.h"
#include "views/session/session.h"

#include <QScrollArea>

class QLabel;
class QVBoxLayout;

namespace gapline {

class FindingCard;

/// The session's findings as cards, in their ranking. One is open: the first, until another is chosen.
class FindingsPanel : public QScrollArea {
    Q_OBJECT

public:
    explicit FindingsPanel(Session& session);

    /// The index of the open one in the session's findings.
    std::optional<size_t> openCard() const;

protected:
    void changeEvent(QEvent* event) override;

private:
    void rebuild();
    void open(size_t index);
    void scrollTo(FindingCard* card);

    Session& m_session;
    QVBoxLayout* m_layout;
    QLabel* m_lead;
    QLabel* m_rest;
    std::vector<FindingCard*> m_cards;
    std::optional<FindingKey> m_chosen; ///< Of the card that the user opened.
    bool m_isExpanded = false;          ///< Whether the user has asked for the evidence.
};

} // namespace gapline
