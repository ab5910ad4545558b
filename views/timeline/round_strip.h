#pragma once

#include "views/timeline/timeline_view.h"

class QToolButton;

namespace gapline {

/// The length of each round of a loop, as bars in order. A click goes to that round. It shows the loop that the
/// timeline is in, or else the main one, and hides if the run has none.
class RoundStrip : public QWidget {
    Q_OBJECT

public:
    RoundStrip(Session& session, TimelineView& view);

    /// Null if the run has none.
    const Part* loop() const { return m_loop; }
    /// The middle of the bar that has the round at this position in the loop.
    QPoint pointOf(size_t round) const;

signals:
    /// The user has gone to it, or to another loop whose slowest it is.
    void roundChosen(const gapline::Part& loop, const gapline::Round& round);
    /// The user wants the slowest round set above a typical one.
    void slowestAsked(const gapline::Part& loop);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    /// The rounds that share a bar.
    struct Bar {
        size_t longest = 0;
        size_t count = 0;
        int64_t medianNs = 0;
    };

    void followView();
    void makeBars();
    QRect plotRect() const;
    QRect rectOf(size_t bar) const;
    size_t barOf(size_t round) const;
    const Bar* barAt(const QPoint& point) const;
    int heightOf(int64_t ns) const;

    Session& m_session;
    TimelineView& m_view;
    QToolButton* m_slowest;
    const Part* m_loop = nullptr;
    QString m_summary;
    std::vector<Bar> m_bars;
};

} // namespace gapline
