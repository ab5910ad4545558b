#pragma once

// Which segments are like each other.

#include "model/query/event_set.h"

namespace gapline {

/// Segments with one cause, at one line, and of one function or kernel.
struct SegmentKind {
    LaneKind lane = LaneKind::Calls;
    Look look = Look::Unknown;
    Index device = kNoIndex; ///< Only for a gap.
    Index site = 0;
    Index subject = kNoIndex; ///< A name or a function.
    Index siteBefore = 0;     ///< Only for host code.

    auto operator<=>(const SegmentKind&) const = default; // NOLINT(modernize-use-nullptr): the compiler's own 0.
};

/// Nothing for samples and for short steps, whose ends depend on how they were seen.
std::optional<SegmentKind> kindOf(const Profile& profile, const Segment& segment);

/// Visits those that reach into the range. The segments of a gap are cut to it.
void forEachOfKind(const Profile& profile, const SegmentKind& kind, const TimeRange& range, const Job& job,
                   const std::function<void(const Segment&)>& visit);

/// The lengths of segments of one kind, which come in the order of their lane.
class SegmentLengths {
public:
    void add(const Profile& profile, const Segment& segment);

    int64_t count() const { return std::ssize(m_measuredNs) + estimatedCount(); }
    int64_t estimatedCount() const { return std::ssize(m_estimatedNs); }
    int64_t totalNs() const { return m_totalNs; }
    /// Of the measured ones, and nothing if there are none.
    std::optional<int64_t> medianNs() const;
    const Segment& longest() const { return m_longest; }

private:
    std::vector<int64_t> m_measuredNs;
    std::vector<int64_t> m_estimatedNs;
    Segment m_last;
    Segment m_longest;
    int64_t m_totalNs = 0;
};

/// In order of time. It opens at the one after or before `from`.
EventFinder segmentsLike(const Segment& from, int direction);
/// The same for those in a range. It opens at one of the usual length.
EventFinder segmentsLike(const Segment& example, const TimeRange& range);

} // namespace gapline
