#pragma once

// The name and the colour of each kind of interval, for the window and the HTML report alike. No two share a colour.
// The main hues are Okabe and Ito's, which colour-blind people can tell apart. Work is solid. Waiting and idle time is
// pale, and has a faint pattern as a second cue.

#include "model/analysis/resource.h"
#include "model/timeline/lane_mix.h"

namespace gapline {

enum class Look : uint8_t {
    Enqueue,
    Wait,
    Build,
    OtherCall,
    FailedCall,
    Tracer,
    Phase,
    QueuedToSubmit,
    SubmitToStart,
    Kernel,
    Transfer,
    Marker,
    Dependency,
    SyncReturn,
    HostApi,
    HostCode,
    ShortSteps, ///< Calls and host code in a gap that are too short to draw apart.
    WorkWait,
    Gap, ///< All of a gap that has several causes.
    ThreadRunning,
    ThreadRunnable,
    ThreadAsleep,
    Host, ///< This and the next are resources, which sum several kinds.
    Overhead,
    Untimed,
    Paused,
    Unknown,
};

inline constexpr size_t kLookCount = static_cast<size_t>(Look::Unknown) + 1;

enum class Hatch : uint8_t { Solid, Plain, Rising, Falling, Upright, Level, Crossed };

/// "sync return".
const char* labelOf(Look look);
/// As 0xRRGGBB. Unless the pattern is solid, this is the edge, and the fill is `kTintOpacity` of it.
uint32_t rgbOf(Look look);
Hatch hatchOf(Look look);
inline constexpr double kTintOpacity = 0.34;

/// Of a slot of KernelSlots.
uint32_t rgbOfKernel(size_t slot);
/// A kernel's own colour, or else that of the command's kind.
uint32_t rgbOf(const KernelSlots& kernelSlots, const Command& command);

Look lookOf(Cause cause);
Look lookOf(CallKind kind);
Look lookOf(CommandKind kind);
Look lookOf(Resource resource);
/// Of a kind in the mix of a lane of gaps.
Look lookOfGapKind(size_t kind);

} // namespace gapline
