// How TimelineView moves the selection, and brings it into view.

#include "views/timeline/timeline_view.h"

#include <QScrollBar>

namespace gapline {
namespace {

constexpr int kNeighbours = 3;
constexpr int64_t kMostContext = 20; // Times the length of what is zoomed to, on either side.
constexpr double kReadablePixels = 4;

} // namespace

/// A gap or a wait means little without the work on both sides of it.
TimeRange TimelineView::surroundingsOf(const Item& item) const
{
    const Timeline& timeline = *m_session.timeline();
    const Profile& profile = timeline.profile();
    TimeRange range = profile.extentOf(item);
    // In a long gap, one short cause would be lost.
    if (const TimeRange own = m_session.segment()->range; item.kind == Item::Gap)
        range = range.within({own.startNs - kMostContext * own.lengthNs(), own.endNs + kMostContext * own.lengthNs()});
    const auto include = [&](const TimeRange& other) {
        range = {std::min(range.startNs, other.startNs), std::max(range.endNs, other.endNs)};
    };
    if (const std::optional<Item> partner = timeline.partnerOf(item))
        include(profile.extentOf(*partner));
    if (item.kind == Item::Call && profile.trace.calls[item.index].blocks) {
        if (const Index work = profile.dependencies.workOf(item.index).command; work != kNoIndex) {
            for (const Gap& gap :
                 profile.activityOf(profile.trace.commands[work]).gapsIn({range.endNs, range.endNs + 1}))
                include({gap.startNs, std::min(gap.endNs, range.endNs + kMostContext * range.lengthNs())});
        }
    }
    // A short call is best seen in its round of the loop.
    const TimeRange own = range;
    for (const int direction : {-1, 1}) {
        std::optional<Item> other = item;
        for (int i = 0; item.kind == Item::Call && i < kNeighbours &&
                        (other = timeline.neighbourOf(*other, direction, LaneKind::Calls));
             ++i) {
            const TimeRange extent = profile.extentOf(*other);
            if (std::max(own.startNs - extent.startNs, extent.endNs - own.endNs) <= kMostContext * own.lengthNs())
                include(extent);
        }
    }
    const int64_t lengthNs = range.lengthNs();
    if (item.kind == Item::Command && profile.trace.commands[item.index].hasRun()) {
        // Behind a deep queue its wait would dwarf it.
        const Command& command = profile.trace.commands[item.index];
        const std::optional<WaitSplit> split = profile.splitWait(item.index);
        if (split && split->behindNs > 8 * (split->idleNs + command.runNs()))
            return {command.ns[Start] - 2 * command.runNs(), command.ns[End] + 2 * command.runNs()};
    }
    const int64_t marginNs =
        item.kind == Item::Gap ? lengthNs / 4
        : item.kind == Item::Call
            ? std::max({own.lengthNs() - (lengthNs - own.lengthNs()) / 2, lengthNs / 20, int64_t{500}})
            : 0;
    return {range.startNs - marginNs, range.endNs + marginNs};
}

void TimelineView::zoomToFit()
{
    TimeScale wanted = m_scale;
    if (m_session.range() || m_session.selection()) {
        const TimeRange range = m_session.range() ? *m_session.range() : surroundingsOf(*m_session.selection());
        wanted.show(range.startNs, range.endNs);
    } else if (const TimeRange work = m_session.timeline()->profile().work; !work.isEmpty()) {
        // From the whole run, of which start-up is often most.
        if (m_scale.isFitted())
            wanted.show(work.startNs, work.endNs);
    }
    if (wanted == m_scale)
        return zoomToAll();
    remember();
    m_scale = wanted;
    redraw();
}

void TimelineView::scrollToLane(size_t lane)
{
    const LaneLayout::Entry* entry = m_layout.entryOf(lane);
    if (!entry || entry->band.isPinned || entry->band.isSticky)
        return;
    const LaneLayout::Band& band = entry->band;
    const int least = band.top + band.height + band.roomBelow - plotRect().height();
    verticalScrollBar()->setValue(std::min(std::max(verticalScrollBar()->value(), least), band.top - band.roomAbove));
}

void TimelineView::revealSelection(bool keepsZoom)
{
    const Timeline& timeline = *m_session.timeline();
    const Item item = *m_session.selection();
    if (!keepsZoom) {
        remember();
        const TimeRange range = surroundingsOf(item);
        m_scale.show(range.startNs, range.endNs);
    }
    if (const std::optional<Place> found = placeOf(timeline, *m_session.segment())) {
        const Place& place = *found;
        const double left = m_scale.xOf(place.startNs);
        const double right = m_scale.xOf(place.endNs);
        const bool fits = right - left < m_scale.width();
        if (fits && (left < 0 || right > m_scale.width()))
            centreOn(place.startNs + (place.endNs - place.startNs) / 2);
        else if (left > m_scale.width() - kReadablePixels)
            centreOn(place.startNs);
        else if (right < kReadablePixels && !fits)
            centreOn(place.endNs);
        const Lane& lane = timeline.lanes()[place.lane];
        if (!m_layout.entryOf(place.lane)) {
            m_choices.hidden.erase(LaneChoices::keyOf(lane));
            m_choices.hidden.erase(LaneChoices::keyOf(timeline.lanes()[lane.heading]));
            m_choices.collapsed.erase(LaneChoices::keyOf(timeline.lanes()[lane.heading]));
            if (lane.isQuiet)
                m_choices.unfolded.insert(LaneChoices::keyOf(timeline.lanes()[lane.heading]));
            relayout();
        }
        scrollToLane(*(m_lane = place.lane));
    }
    redraw();
}

void TimelineView::revealSegment()
{
    const Segment segment = *m_session.segment();
    const auto pixels = [&] { return static_cast<double>(segment.range.lengthNs()) / m_scale.nsPerPixel(); };
    const bool hasItsCauses = segment.lane != LaneKind::Gaps ||
                              showsCauses(m_session.timeline()->gap(segment.item).lengthNs(), scene().resolution());
    const bool isReadable = hasItsCauses && pixels() >= kReadablePixels && pixels() <= m_scale.width();
    revealSelection(isReadable || segment.range.isEmpty());
    if (segment.range.isEmpty() || pixels() >= kReadablePixels)
        return;
    const int64_t marginNs = kMostContext * segment.range.lengthNs();
    m_scale.show(segment.range.startNs - marginNs, segment.range.endNs + marginNs);
    redraw();
}

void TimelineView::selectNeighbour(int direction)
{
    if (!m_session.segment())
        return moveLaneCursor(m_lane ? 0 : 1);
    if (const auto neighbour =
            neighbourOf(*m_session.timeline(), *m_session.segment(), direction, scene().resolution())) {
        m_session.selectSegment(neighbour);
        revealSelection(true);
    }
}

void TimelineView::selectInGaps(int direction)
{
    const std::optional<Segment>& selected = m_session.segment();
    const Timeline& timeline = *m_session.timeline();
    if (selected && selected->lane == LaneKind::Gaps) {
        const auto stepFrom = [&](const Segment& from) {
            return neighbourOf(timeline, from, direction, scene().resolution());
        };
        const auto isUnseen = [&](const Segment& segment) {
            const bool isPart = segment.range != timeline.profile().extentOf(segment.item);
            return isPart && static_cast<double>(segment.range.lengthNs()) < m_scale.nsPerPixel();
        };
        std::optional<Segment> next = stepFrom(*selected);
        while (next && isUnseen(*next))
            next = stepFrom(*next);
        m_session.selectSegment(next ? next : selected);
        return revealSelection(true);
    }
    const std::vector<Lane>& lanes = timeline.lanes();
    const auto hasGaps = [](const Lane& lane) { return lane.kind == LaneKind::Gaps && lane.rows[0].size() > 0; };
    // Those of the device that the lane cursor is in, or of the next below it.
    auto gaps = std::find_if(lanes.begin() + (m_lane ? lanes[*m_lane].heading : 0), lanes.end(), hasGaps);
    if (gaps == lanes.end())
        gaps = std::ranges::find_if(lanes, hasGaps);
    if (gaps != lanes.end())
        selectInLane(static_cast<size_t>(gaps - lanes.begin()),
                     selected ? selected->range.startNs : m_scale.nsAt(m_scale.width() / 10.0));
}

/// Selects the segment at this time, or else the nearest.
void TimelineView::selectInLane(size_t lane, int64_t ns)
{
    const Timeline& timeline = *m_session.timeline();
    const Lane& own = timeline.lanes()[lane];
    if (timeline.isSketch() || own.rows.empty() || own.rows[0].size() == 0)
        return;
    const SliceRow& row = own.rows[0];
    size_t position = std::min(row.firstEndingFrom(ns + 1), row.size() - 1);
    if (position > 0 && ns - row.endNs(position - 1) < row.startNs(position) - ns)
        --position;
    const int64_t fromNs = std::max(std::min(ns, row.endNs(position) - 1), row.startNs(position));
    const Resolution shown = scene().resolution();
    const Resolution ahead{{fromNs, fromNs + shown.range.lengthNs()}, shown.leastNs};
    const std::vector<Segment> segments =
        segmentsOf(timeline.profile(), Timeline::itemAt(own, 0, position), own.kind, ahead);
    if (segments.empty())
        return;
    const auto found = std::ranges::find_if(segments, [&](const Segment& segment) { return segment.range.endNs > ns; });
    m_session.selectSegment(found != segments.end() ? *found : segments.back());
    revealSelection(true);
}

void TimelineView::followArrow(int direction)
{
    if (!m_session.selection())
        return;
    const Item from = *m_session.selection();
    std::vector<Item> ends =
        direction > 0 ? m_session.timeline()->targetsOf(from) : m_session.timeline()->sourcesOf(from);
    if (ends.empty() && m_otherArrows.size() > 1 && m_otherArrows[0] == from)
        ends.assign(m_otherArrows.begin() + 1, m_otherArrows.end());
    m_otherArrows = ends;
    if (ends.empty())
        return;
    remember();
    m_session.select(ends[0]);
    revealSelection(true);
}

void TimelineView::measureSelection(bool widens)
{
    if (!m_session.segment() || m_session.segment()->range.isEmpty())
        return m_session.setRange(TimeRange{m_scale.nsAt(0), m_scale.nsAt(m_scale.width())});
    const TimeRange own = m_session.segment()->range;
    const TimeRange known = widens ? m_session.range().value_or(own) : own;
    m_session.setRange(TimeRange{std::min(known.startNs, own.startNs), std::max(known.endNs, own.endNs)});
}

void TimelineView::moveLaneCursor(int direction)
{
    const std::vector<LaneLayout::Entry>& entries = m_layout.entries();
    if (entries.empty())
        return;
    const LaneLayout::Entry* current = m_lane ? m_layout.entryOf(*m_lane) : nullptr;
    m_lane = entries[static_cast<size_t>(std::clamp<ptrdiff_t>((current ? current - entries.data() : 0) + direction, 0,
                                                               std::ssize(entries) - 1))]
                 .lane;
    scrollToLane(*m_lane);
    viewport()->update();
    const std::optional<Segment>& selected = m_session.segment();
    if (!selected)
        return selectInLane(*m_lane, m_scale.nsAt(m_scale.width() / 2.0));
    // A command is in two lanes, and the selection stays with it.
    const Timeline& timeline = *m_session.timeline();
    const std::vector<Place> places = timeline.placesOf(selected->item);
    const LaneKind kind = timeline.lanes()[*m_lane].kind;
    const bool isOwnLane = std::ranges::find(places, *m_lane, &Place::lane) != places.end();
    if (!isOwnLane || kind == LaneKind::Depth)
        return selectInLane(*m_lane, selected->range.startNs + selected->range.lengthNs() / 2);
    if (kind != selected->lane)
        m_session.selectSegment(segmentsOf(timeline.profile(), selected->item, kind, {}).back());
}

} // namespace gapline
