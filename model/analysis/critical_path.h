#pragma once

// The chain of events that sets the length of a stretch of the run, as it would go untraced.

#include "model/analysis/replay.h"

#include <functional>

namespace gapline {

/// What a piece of the critical path is spent on.
enum class PathCause : uint8_t {
    Kernel,
    Transfer,
    HostCode,
    HostCall,
    Launch,  ///< From an enqueue, or from the end of the work before, to a command's start.
    Return,  ///< From the end of a wait's work to its return.
    Untimed, ///< Any command may have run, or none.
    Tracing, ///< The untraced run does not have this time.
    Paused,
    Waiting, ///< For work, between the requests of a service.
};

/// As in the JSON: "host-code".
constexpr const char* keyOf(PathCause cause)
{
    constexpr std::array kKeys{"kernel",      "transfer", "host-code", "host-api", "launch",
                               "sync-return", "untimed",  "tracing",   "paused",   "waiting"};
    return kKeys[static_cast<size_t>(cause)];
}

struct PathPiece {
    PathCause cause = PathCause::Untimed;
    int64_t ns = 0;
    Item item{Item::Call, kNoIndex}; ///< The command or the call. For host code, the call that follows, if any does.
    TimeRange range{0, 0};           ///< Only of host code, as is the next.
    Index callBefore = kNoIndex;
};

/// Visits pieces that add up to the range exactly, the last first. The path leads to the last command that starts in
/// the range, and from there to what comes next. Each request of a service has a path of its own.
void forEachPiece(const Replay& replay, const TimeRange& range, const std::function<void(const PathPiece&)>& visit);

/// The same for a range within one request, whatever other requests are under way.
void forEachPieceOfRequest(const Replay& replay, const ServiceRequest& request, const TimeRange& range,
                           const std::function<void(const PathPiece&)>& visit);

} // namespace gapline
