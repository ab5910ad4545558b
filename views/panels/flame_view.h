#pragma once

#include "model/query/call_tree.h"
#include "model/timeline/sampled_times.h"

#include <QWidget>

namespace gapline {

/// A tree of calls with the threads at the top. Each function is as wide as its time, and lies below its caller.
class FlameView : public QWidget {
    Q_OBJECT

public:
    struct Box {
        Index node = kNoIndex;
        QRect rect;
    };

    FlameView();

    void setTree(std::shared_ptr<const CallTree> tree, const SampledTimes& times);
    /// The nodes that a search has found stand out. Empty without a search.
    void setMatches(std::vector<bool> matches);

    const std::vector<Box>& boxes() const { return m_boxes; }
    QString titleOf(Index node) const { return QString::fromStdString(m_tree->titleOf(node)); }
    /// The one that was clicked, and fills the width. kNoIndex or null if there is none.
    Index chosenIndex() const { return m_chosen; }
    const CallNode* chosen() const { return m_chosen != kNoIndex ? &m_tree->node(m_chosen) : nullptr; }

signals:
    void chosenChanged();
    /// By a double click or Enter.
    void activated();

private:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

    Index nodeAt(const QPoint& point) const;
    QString describe(Index node) const;
    void paintBox(QPainter& painter, const Box& box) const;
    /// Makes it fill the width. kNoIndex shows all threads.
    void choose(Index node);
    void layOut();
    void placeChildren(Index node, double left, double width, int top);

    std::shared_ptr<const CallTree> m_tree = std::make_shared<CallTree>();
    SampledTimes m_times;
    std::vector<bool> m_matches;
    std::vector<Box> m_boxes;
    Index m_chosen = kNoIndex;
};

} // namespace gapline
