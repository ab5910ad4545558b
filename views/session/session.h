#pragma once

#include "model/query/segment_story.h"
#include "model/query/shown_findings.h"
#include "model/store/details.h"
#include "model/timeline/timeline.h"
#include "views/session/activity.h"
#include "views/session/latest_job.h"

namespace gapline {

/// What all the panels of a window look at: a trace, a range of it, the selection, and the events being stepped
/// through.
class Session : public QObject {
    Q_OBJECT

public:
    /// What takes a while to find out about the selection.
    struct Insight {
        Explanation explanation;
        StoredDetails stored;
        std::string problem;    ///< Why `stored` could not be read.
        std::string sourceLine; ///< The text of its line, if that is known to be the one that ran.
        /// It takes a search of the whole run, so it comes a moment after the rest.
        std::optional<Likeness> likeness;
    };

    /// Another trace, or null, with nothing selected.
    void setTimeline(std::shared_ptr<const Timeline> timeline);
    /// A later load of the same trace. The range and the selection stay.
    void updateTimeline(std::shared_ptr<const Timeline> timeline);
    const std::shared_ptr<const Timeline>& timeline() const { return m_timeline; }
    /// Whether it has a trace with its analysis, and not just a first picture.
    bool isReady() const { return m_timeline && !m_timeline->isSketch(); }

    /// With an earlier run. The trace is the later one, unless `after` is given.
    void setComparison(std::shared_ptr<const Comparison> comparison, std::shared_ptr<const Timeline> before,
                       std::shared_ptr<const Timeline> after = nullptr);
    const std::shared_ptr<const Comparison>& comparison() const { return m_comparison; }
    const std::shared_ptr<const Timeline>& before() const { return m_before; }
    const std::shared_ptr<const Timeline>& after() const { return m_after ? m_after : m_timeline; }

    void setRange(const std::optional<TimeRange>& range);
    const std::optional<TimeRange>& range() const { return m_range; }

    /// The analysis of the range. Null without a range, and until it is known.
    const std::shared_ptr<const Analysis>& excerpt() const { return m_excerpt; }

    /// The findings of the excerpt, or else of the comparison and the run. Valid until `findingsChanged`.
    const std::vector<Finding>& findings() const { return m_findings; }
    /// Steps through a finding's occurrences, from this one.
    void showFinding(size_t index, size_t occurrence = 0);
    /// The same without selecting anything, to go on where the user was before the findings changed.
    void resumeFinding(size_t index, size_t occurrence);
    /// The one whose occurrences are being stepped through, if any.
    std::optional<size_t> shownFinding() const { return m_shownFinding; }

    /// Whether the selection is the present occurrence of that one.
    bool isAtOccurrence() const;
    /// A gap has the stack of a call beside it. So where samples have found the shown finding's line, as that of a
    /// sleep, this selects one of those in place of its occurrence.
    void selectSampledLine();

    /// Selects its main segment.
    void select(const std::optional<Item>& item);
    void selectSegment(const std::optional<Segment>& segment);
    const std::optional<Item>& selection() const { return m_selection; }
    /// The part of the selection that was pointed at. There is one whenever there is a selection.
    const std::optional<Segment>& segment() const { return m_segment; }
    /// Steps through the segments that are like the selected one, from that.
    void stepAlike(int direction);
    /// Null until it is known.
    const Insight* insight() const { return m_insight ? &*m_insight : nullptr; }

    /// Selects it, and has the timeline zoom to it.
    void reveal(const Item& item);
    void reveal(const TimeRange& range);

    /// Goes to the first of them.
    void showEvents(EventSet events);
    void findEvents(const EventFinder& finder);
    void clearEvents();
    /// To the next or the previous, round the ends.
    void step(int direction);
    const std::shared_ptr<const EventSet>& events() const { return m_events; }
    size_t eventPosition() const { return m_position; }

    void setNotes(std::vector<Note> notes);
    const std::vector<Note>& notes() const { return m_notes; }

    Activity& activity() { return m_activity; }

signals:
    void timelineChanged(bool isAnotherTrace);
    void comparisonChanged();
    void rangeChanged();
    /// Also when the excerpt has.
    void findingsChanged();
    void selectionChanged();
    void insightChanged();
    void eventsChanged();
    void notesChanged();
    /// Asks that the timeline zoom to it.
    void selectionRevealed();
    /// Asks that the selected segment be in view, and changes the zoom only if it cannot be read.
    void segmentRevealed();
    void rangeRevealed(const gapline::TimeRange& range);
    /// Asks that it fill the timeline.
    void rangeFramed(const gapline::TimeRange& range);
    void failed(const QString& message);
    /// That this one of the findings be opened, with no change to the selection.
    void cardAsked(size_t finding);
    /// For the selection.
    void sourceAsked();
    /// Which frame of the selection's stack the source is to open at, by its place.
    void frameAsked(const std::string& place);
    /// "/src/solver.cpp:88".
    void editAsked(const std::string& place);
    /// For the fix of the finding with these keys.
    void tryAsked(const std::vector<std::string>& keys);
    /// For the kernel of this command.
    void tuneAsked(gapline::Index launch);

private:
    void lookIntoSelection();
    void findLikeness();
    void showEvent();
    void judgeRange();
    void setExcerpt(std::shared_ptr<const Analysis> excerpt);
    void setEvents(EventSet events, size_t position, std::optional<size_t> finding);

    std::shared_ptr<const Timeline> m_timeline;
    std::shared_ptr<const Comparison> m_comparison;
    std::shared_ptr<const Timeline> m_before;
    std::shared_ptr<const Timeline> m_after;
    std::shared_ptr<const Analysis> m_excerpt;
    std::vector<Finding> m_findings;
    std::optional<size_t> m_shownFinding;
    std::optional<TimeRange> m_range;
    std::optional<Item> m_selection;
    std::optional<Segment> m_segment;
    std::optional<Insight> m_insight;
    std::shared_ptr<const EventSet> m_events;
    size_t m_position = 0;
    std::vector<Note> m_notes;
    Activity m_activity;
    LatestJob m_looking;
    LatestJob m_finding;
    LatestJob m_judging;
};

/// Whoever lets go of it last, it is taken apart off the GUI thread.
std::shared_ptr<const Timeline> shared(std::unique_ptr<Timeline> timeline);

} // namespace gapline
