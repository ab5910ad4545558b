#pragma once

#include "model/store/lane_summary.h"
#include "model/timeline/lane_mix.h"
#include "model/timeline/level_series.h"

#include <map>

namespace gapline {

enum class LaneKind : uint8_t {
    Process, ///< A heading.
    Phases,
    Calls,
    Tracer,
    HostCode, ///< From samples.
    Device,   ///< A heading.
    Depth,    ///< For a queue that ever had more commands waiting than a few rows show.
    Waiting,
    Running,
    Gaps,
    Memory,
};

struct Lane {
    LaneKind kind = LaneKind::Calls;
    Index owner = kNoIndex; ///< The process, thread, device or queue.
    std::string title;
    std::string subtitle;
    std::string fullTitle; ///< Enough to tell it from the others of its heading.
    std::vector<SliceRow> rows;
    LevelSeries levels;
    Index heading = 0;               ///< The lane that heads its group.
    Index track = 0;                 ///< The first lane of its thread or queue. These are pinned and hidden together.
    std::vector<MixIndex> mixes;     ///< For each row, or none where all slices are of one kind.
    std::vector<MixIndex> estimates; ///< For each row, the time of its estimated slices. None where all are measured.
    bool isQuiet = false;  ///< Of a thread that gives no device any work and does little else, as a driver's own do.
    bool isSparse = false; ///< The gaps of a device that is nearly always busy.
    int quietCount = 0;    ///< For a process, how many such threads it has.

    bool isHeading() const { return kind == LaneKind::Process || kind == LaneKind::Device; }
};

/// Where a slice is.
struct Place {
    size_t lane = 0;
    size_t row = 0;
    int64_t startNs = 0;
    int64_t endNs = 0;
};

/// Whether its times are estimates: a command that was not timed, or an idle gap beside one.
bool isEstimate(const Evidence& evidence, const Item& item);

/// A profile laid out in lanes: for each host its processes with their threads, then its devices with their gaps
/// and queues. It never changes, so threads can share it.
class Timeline {
public:
    /// Kernels that `like` has get the colours that they have there.
    explicit Timeline(Trace loaded, const Job& job = {}, const Timeline* like = nullptr);
    /// A first picture of a large trace, with coarse slices that stand for no item.
    Timeline(Trace outline, const std::vector<LaneSummary>& summaries);

    bool isSketch() const { return m_isSketch; }
    const Profile& profile() const { return m_profile; }
    const Trace& trace() const { return m_profile.trace; }
    const std::vector<Lane>& lanes() const { return m_lanes; }

    const KernelSlots& kernelSlots() const { return m_kernelSlots; }
    std::optional<size_t> laneOf(LaneKind kind, Index owner) const;

    static Item itemAt(const Lane& lane, size_t row, size_t position);
    const Gap& gap(const Item& item) const { return m_profile.gap(item); }
    /// "queue 2", with its process where there are several.
    std::string queueTitle(Index queue) const;

    /// The slices of an item, in order of time. A command can have two: waiting and running. If its waiting had no
    /// room in the rows, that place is in the depth graph.
    std::vector<Place> placesOf(const Item& item) const;

    /// A call's command, or a command's call.
    std::optional<Item> partnerOf(const Item& item) const;
    /// The item before or after it in its row of that kind of lane.
    std::optional<Item> neighbourOf(const Item& item, int direction, LaneKind kind) const;
    /// Where the arrows that end at an item come from: its call, and what its wait list names.
    std::vector<Item> sourcesOf(const Item& item) const;
    /// Where those that start at it lead: a call's command; the commands and calls that wait for a command.
    std::vector<Item> targetsOf(const Item& item) const;

    /// The same call, command or gap in a later load of a growing trace.
    std::optional<Item> sameItem(const Timeline& earlier, const Item& item) const;

private:
    void index();
    void indexEstimates(Lane& lane) const;

    Profile m_profile;
    KernelSlots m_kernelSlots;
    std::vector<Lane> m_lanes;
    std::map<std::pair<LaneKind, Index>, size_t> m_laneOf;
    std::vector<std::pair<Index, Index>> m_waiters; ///< By command, the calls that wait for it.
    bool m_isSketch = false;
};

} // namespace gapline
