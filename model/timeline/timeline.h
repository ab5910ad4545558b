#pragma once

#include "model/analysis/profile.h"
#include "model/timeline/depth_series.h"

namespace gapline {

enum class LaneKind : uint8_t {
    Process, ///< A heading.
    Phases,
    Calls,
    Tracer,
    Device, ///< A heading.
    Depth,  ///< Only for a queue that had more commands waiting than there are rows for.
    Waiting,
    Running,
    Gaps,
};

struct Lane {
    LaneKind kind = LaneKind::Calls;
    Index owner = kNoIndex; ///< The process, thread, device or queue.
    std::string title;
    std::string subtitle;
    std::vector<SliceRow> rows;
    DepthSeries depth;
};

/// Something that can be pointed at.
struct Item {
    enum Kind : uint8_t { Call, Command, Gap, Phase, TracerSpan };
    Kind kind = Call;
    Index index = 0;
    Index device = kNoIndex; ///< For a gap, since each device numbers its own.

    bool operator==(const Item&) const = default;
};

/// Where a slice is.
struct Place {
    size_t lane = 0;
    size_t row = 0;
    int64_t startNs = 0;
    int64_t endNs = 0;
};

/// A profile laid out in lanes: each process with its threads, then each device with its queues and gaps.
/// It never changes, so threads can share it.
class Timeline {
public:
    explicit Timeline(Trace loaded);

    const Profile& profile() const { return m_profile; }
    const Trace& trace() const { return m_profile.trace; }
    const std::vector<Lane>& lanes() const { return m_lanes; }

    static Item itemAt(const Lane& lane, size_t row, size_t position);
    const Gap& gap(const Item& item) const { return m_profile.devices[item.device].gaps[item.index]; }

    /// The slices of an item, in order of time. A command can have two: waiting and running. If its waiting had no
    /// room in the rows, that place is in the depth graph.
    std::vector<Place> placesOf(const Item& item) const;

    /// A call's command, or a command's call.
    std::optional<Item> partnerOf(const Item& item) const;

    /// The same call or command in a later load of a growing trace.
    std::optional<Item> sameItem(const Timeline& earlier, const Item& item) const;

private:
    Profile m_profile;
    std::vector<Lane> m_lanes;
};

} // namespace gapline
