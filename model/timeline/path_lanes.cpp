#include "model/timeline/path_lanes.h"

#include <ranges>

namespace gapline {
namespace {

/// Where a piece of the host's time is drawn. Nothing for other pieces.
std::optional<Place> placeOnThread(const Timeline& timeline, const PathPiece& piece)
{
    if (piece.item.kind != Item::Call || piece.item.index == kNoIndex)
        return std::nullopt;
    const Call& call = timeline.trace().calls[piece.item.index];
    const std::optional<size_t> lane = timeline.laneOf(LaneKind::Calls, call.thread);
    if (!lane)
        return std::nullopt;
    if (piece.cause == PathCause::HostCode)
        return Place{*lane, 0, piece.range.startNs, piece.range.endNs};
    return Place{*lane, 0, piece.cause == PathCause::HostCall ? call.startNs : call.endNs, call.endNs};
}

} // namespace

PathLanes::PathLanes(const Timeline& timeline, const TimeRange& range, const Job& job)
{
    const Profile& profile = timeline.profile();
    std::vector<bool> isShown(profile.trace.commands.size());
    // The pieces come last first, so a stretch of a thread grows backwards.
    const auto visit = [&](const PathPiece& piece) {
        const bool isCommand = piece.cause == PathCause::Kernel || piece.cause == PathCause::Transfer;
        if (isCommand && !isShown[piece.item.index]) {
            isShown[piece.item.index] = true;
            if (const std::vector<Place> places = timeline.placesOf(piece.item); !places.empty())
                steps.push_back(places.back());
        } else if (const std::optional<Place> place = placeOnThread(timeline, piece)) {
            if (!steps.empty() && steps.back().lane == place->lane)
                steps.back().startNs = std::min(place->startNs, steps.back().startNs);
            else
                steps.push_back(*place);
        }
    };
    const Replay replay(profile, job);
    for (const RunLedger::Section& section : profile.ledger.sections() | std::views::reverse)
        forEachPiece(replay, section.range.within(range).within(profile.work), visit);
    std::ranges::reverse(steps);
    for (Index i = 0; i < steps.size(); ++i) {
        SliceRow& row = rows[steps[i].lane];
        row.append(std::max(steps[i].startNs, row.lastEndNs()), std::max(steps[i].endNs, row.lastEndNs()), i);
    }
}

} // namespace gapline
