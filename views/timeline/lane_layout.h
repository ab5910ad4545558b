#pragma once

#include "model/timeline/timeline.h"

#include <set>

namespace gapline {

/// What the user has done to the lanes. It outlasts a reload, since it goes by what a lane shows.
struct LaneChoices {
    using Key = std::pair<LaneKind, Index>;

    /// Of a heading, or of the whole track that a lane is in.
    static Key keyOf(const Lane& lane);

    std::set<Key> collapsed;
    std::set<Key> pinned;
    std::set<Key> hidden;
    std::set<Key> unfolded; ///< Processes whose quiet threads are shown.
};

/// Where lanes and their rows lie, in pixels from the top of the first. Pinned lanes come first, and do not scroll.
/// The lanes of gaps are *sticky*: they scroll only until they reach an edge, so they are always in view.
class LaneLayout {
public:
    struct Band {
        int top = 0;
        int height = 0;
        bool isPinned = false;
        bool isSticky = false;
        int roomAbove = 0; ///< What pinned and sticky lanes take of the view above it, once it is scrolled to the top,
        int roomBelow = 0; ///< and below it at the bottom.
    };

    struct Entry {
        size_t lane = 0;
        Band band;
        int padding = 0; ///< Above a lane that opens a thread, a queue or a device's gaps.
        int rowHeight = 0;
        int rowCount = 1;
        bool isCollapsed = false;
        bool isUnfolded = false;
    };

    LaneLayout() = default;
    /// Rows grow or shrink, up to a point, to fill `room` pixels.
    LaneLayout(const std::vector<Lane>& lanes, const LaneChoices& choices, int textHeight, int room);

    /// The lanes that are shown, from the top.
    const std::vector<Entry>& entries() const { return m_entries; }
    int height() const { return m_entries.empty() ? 0 : m_entries.back().band.top + m_entries.back().band.height; }
    int pinnedHeight() const { return m_pinnedHeight; }

    /// The positions of the sticky ones among the entries.
    const std::vector<size_t>& stickyEntries() const { return m_sticky; }

    /// Null for a lane that is not shown, or below them all.
    const Entry* entryOf(size_t lane) const
    {
        return m_entryOfLane[lane] != kNoIndex ? &m_entries[m_entryOfLane[lane]] : nullptr;
    }
    const Entry* entryAt(int y) const;

    /// The part of a row that its slices fill.
    static Band row(const Entry& entry, size_t row);
    /// At this distance from the top of the lane.
    static size_t rowAt(const Entry& entry, int offset);

private:
    void fill(const std::vector<Lane>& lanes, int textHeight, int room);
    void stickGaps(const std::vector<Lane>& lanes, int room);
    void stack();

    std::vector<Entry> m_entries;
    std::vector<size_t> m_sticky;
    std::vector<Index> m_entryOfLane;
    int m_pinnedHeight = 0;
};

} // namespace gapline
