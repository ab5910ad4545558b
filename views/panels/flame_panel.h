#pragma once

#include "model/query/call_tree.h"
#include "model/timeline/sampled_times.h"
#include "views/session/lazy_panel.h"

class QComboBox;
class QLabel;
class QLineEdit;
class QStackedWidget;
class QToolButton;

namespace gapline {

class BottomUpView;
class FlameView;

/// The sampled host code of the session's range, or else of the selected gap, or else of the whole run: as a flame
/// graph or as a bottom-up table, with one search for both.
class FlamePanel : public LazyPanel {
    Q_OBJECT

public:
    explicit FlamePanel(Session& session);

private:
    void refresh() override;
    void changeEvent(QEvent* event) override;
    QWidget* makeControls();
    std::optional<TimeRange> selectedGap() const;
    void showTree(std::shared_ptr<const Timeline> timeline, std::shared_ptr<const CallTree> tree);
    void search();
    QString hint() const;
    CallTree::Row::Path chosen() const;
    /// In the chosen function if it has lines, or else the user's line that calls it. Null if there is none.
    const SampledFrame* frameWithSource() const;
    void showSource();

    QComboBox* m_weight;
    QLineEdit* m_search;
    QLabel* m_caption;
    QLabel* m_kinds;
    QToolButton* m_source;
    QStackedWidget* m_pages;
    FlameView* m_view;
    BottomUpView* m_table;
    std::shared_ptr<const Timeline> m_shown; ///< The tree refers to it.
    std::shared_ptr<const CallTree> m_tree = std::make_shared<CallTree>();
    SampledTimes m_times;
    std::optional<TimeRange> m_gap;
    LatestJob m_job;
};

} // namespace gapline
