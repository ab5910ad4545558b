#pragma once

// The intervals that are drawn, hovered and selected. Most items are one segment. A command is up to three, and a gap
// is one for each stretch with one cause.

#include "model/timeline/look.h"
#include "model/timeline/timeline.h"

namespace gapline {

struct Segment {
    Item item;
    LaneKind lane = LaneKind::Calls;
    TimeRange range{0, 0};
    Look look = Look::Unknown;
    Index call = kNoIndex; ///< In a gap: the call that the thread was in, or the last before.
    Index next = kNoIndex; ///< For host code, the call that follows it.

    bool operator==(const Segment&) const = default;
};

/// How much of a gap is looked at, and how closely.
struct Resolution {
    TimeRange range;
    int64_t leastNs = 0; ///< Calls and host code that follow each other and are shorter than this become one segment.
};

/// Whether a gap of this length has the room to show its causes in order.
bool showsCauses(int64_t gapNs, const Resolution& resolution);

/// What stands for an item: a command's run, all of a gap, or else the item itself.
Segment mainSegmentOf(const Profile& profile, const Item& item);

/// Queued and submitted, as far as they take any time. One unknown segment if the trace lacks the stamp between them.
std::vector<Segment> waitingSegmentsOf(const Trace& trace, Index command);

/// Visits segments that cover a gap exactly, as far as it lies in the range, in order. They are cut to the range.
void forEachGapSegment(const Evidence& evidence, const Item& gap, const TimeRange& range,
                       const std::function<void(const Segment&)>& visit);

/// Those that reach into the resolution's range, in order. Only short steps are cut to it. The cost follows the range
/// over `leastNs`, however many calls the thread made.
std::vector<Segment> gapSegmentsOf(const Evidence& evidence, const Item& gap, const Resolution& resolution);

/// Those of an item in one kind of lane, as a picture with this resolution shows them. A gap too short to show its
/// causes is one segment.
std::vector<Segment> segmentsOf(const Profile& profile, const Item& item, LaneKind lane, const Resolution& resolution);

/// The one before or after it in its row, at that resolution. The range gives only how far to look.
std::optional<Segment> neighbourOf(const Timeline& timeline, const Segment& segment, int direction,
                                   const Resolution& resolution);

/// The same segment in a later load of its trace. Nothing if it is not there.
std::optional<Segment> sameSegment(const Timeline& later, const Timeline& earlier, const Segment& segment);

/// Nothing for a command without times.
std::optional<Place> placeOf(const Timeline& timeline, const Segment& segment);

/// The call that it belongs to. For host code that is the call after it. kNoIndex if there is none.
Index callOf(const Evidence& evidence, const Segment& segment);
/// The same, if that has a line of code. Cheap calls have none, so in a gap another stands in: the one before the host
/// code, or else the enqueue that ends the gap.
Index callWithSiteOf(const Evidence& evidence, const Segment& segment);

/// False for a marker, and for a command without times.
bool hasLength(const Trace& trace, const Segment& segment);

/// A kernel's own colour, or else that of its look.
uint32_t rgbOf(const Timeline& timeline, const Segment& segment);

} // namespace gapline
