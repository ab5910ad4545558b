#include "model/query/segment_finding.h"

#include "model/analysis/host_moments.h"

namespace gapline {
namespace {

/// The kind of time that a segment is, as the ledger and the findings know it.
std::optional<PathPiece> pathPieceOf(const Profile& profile, const Segment& segment)
{
    const Item call{Item::Call, callOf(profile, segment)};
    const Item command =
        segment.item.kind == Item::Gap ? Item{Item::Command, profile.gap(segment.item).after} : segment.item;
    switch (segment.look) {
    case Look::Kernel:
        return PathPiece{PathCause::Kernel, 0, command};
    case Look::Transfer:
        return PathPiece{PathCause::Transfer, 0, command};
    case Look::QueuedToSubmit:
    case Look::SubmitToStart:
        return PathPiece{PathCause::Launch, 0, command};
    case Look::Wait:
    case Look::SyncReturn:
        return PathPiece{PathCause::Return, 0, call};
    case Look::HostCode:
        return PathPiece{PathCause::HostCode, 0, call};
    case Look::HostApi:
    case Look::Enqueue:
    case Look::Build:
    case Look::OtherCall:
    case Look::FailedCall:
        return PathPiece{PathCause::HostCall, 0, call};
    default:
        return std::nullopt;
    }
}

/// Advice for a sleep is wrong for work, and the other way round. Without samples it may be either.
bool isChangedBy(const Profile& profile, const CoveredTime& covered, const Segment& segment, const PathPiece& piece)
{
    if (piece.cause != PathCause::HostCode || piece.item.index == kNoIndex)
        return covered.isChanged(piece.cause, piece.item.index);
    const HostTimes times = timesIn(profile.trace, profile.trace.calls[piece.item.index].thread, segment.range);
    const bool mayWork = times.awakeNs() >= times.sleepingNs;
    const bool maySleep = times.sleepingNs >= times.awakeNs();
    return (mayWork && covered.isChanged(piece.cause, piece.item.index)) ||
           (maySleep && covered.isSleepShortened(piece.item.index));
}

/// Whether a finding that names the segment's item means this part of it.
bool standsForItem(const Segment& segment)
{
    if (segment.lane == LaneKind::Gaps)
        return segment.look == Look::Gap || segment.look == Look::Dependency;
    return segment.lane != LaneKind::Waiting;
}

} // namespace

std::optional<size_t> findingOf(const Profile& profile, std::span<const Finding> findings, const Segment& segment)
{
    const std::optional<PathPiece> piece = pathPieceOf(profile, segment);
    for (size_t i = 0; i < findings.size(); ++i) {
        const Finding& finding = findings[i];
        if (piece && finding.covered && isChangedBy(profile, *finding.covered, segment, *piece))
            return i;
        const auto occurrence = std::ranges::find(finding.occurrences, segment.item, &Occurrence::item);
        if (standsForItem(segment) && occurrence != finding.occurrences.end())
            return i;
    }
    // A wait behind earlier work is on no critical path, so no entry has it.
    if (!piece || segment.lane == LaneKind::Waiting)
        return std::nullopt;
    const Ledger::Key key = Ledger::Key::of(profile.trace, *piece);
    const int64_t middleNs = segment.range.startNs + segment.range.lengthNs() / 2;
    for (size_t i = 0; i < findings.size(); ++i) {
        if (findings[i].covered && findings[i].covered->accountsFor(key, middleNs))
            return i;
    }
    return std::nullopt;
}

} // namespace gapline
