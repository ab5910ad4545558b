#pragma once

#include "views/session/session.h"
#include "views/timeline/scene.h"

#include <QWidget>

namespace gapline {

/// Short ranges of runs, such as a typical round, one above the other and on one scale. A click on one of the
/// session's own run goes to it on the timeline.
class RoundsView : public QWidget {
    Q_OBJECT

public:
    struct Round {
        std::shared_ptr<const Timeline> timeline;
        TimeRange range{0, 0};
        QString title;
        QString remark;
        std::vector<size_t> lanes; ///< The thread with the most calls in it, the busiest queues, and their gaps.
    };

    explicit RoundsView(Session& session);

    /// It chooses their lanes.
    void setRounds(std::vector<Round> rounds);
    const std::vector<Round>& rounds() const { return m_rounds; }
    /// Where a round's slices go.
    QRect rectOf(size_t round) const;

protected:
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    /// Null unless it is of the session's own run.
    const Round* ownRoundAt(const QPoint& point) const;
    QRect plotOf(size_t round) const;
    TimeScale scaleOf(size_t round) const;
    LaneLayout::Band bandOf(size_t round, size_t position) const;
    std::optional<std::pair<size_t, Segment>> segmentAt(const QPoint& point) const;

    Session& m_session;
    std::vector<Round> m_rounds;
};

} // namespace gapline
