#pragma once

#include "model/query/table.h"
#include "views/session/lazy_panel.h"

class QLabel;

namespace gapline {

class BarList;
class NextStepButton;
class RoundsView;
class TableView;

/// Two runs as a picture: a typical round of each, and the largest changes as bars.
class ComparePanel : public LazyPanel {
    Q_OBJECT

public:
    explicit ComparePanel(Session& session);

private:
    void refresh() override;
    void changeEvent(QEvent* event) override;

    QLabel* m_summary;
    NextStepButton* m_prove;
    QWidget* m_picture;
    RoundsView* m_rounds;
    BarList* m_changes;
    std::vector<EventFinder> m_events; ///< For each bar. Those of the lengths have none.
};

/// Every change between the two.
class CompareTablePanel : public LazyPanel {
    Q_OBJECT

public:
    explicit CompareTablePanel(Session& session);

private:
    void refresh() override;

    TableView* m_table;
};

} // namespace gapline
