#include "model/timeline/mix_kinds.h"

namespace gapline {

Look lookOfKind(const Lane& lane, size_t kind)
{
    switch (lane.kind) {
    case LaneKind::Calls:
        return lane.mixes.empty() ? Look::OtherCall : lookOf(static_cast<CallKind>(kind));
    case LaneKind::Tracer:
        return Look::Tracer;
    case LaneKind::Phases:
        return Look::Phase;
    case LaneKind::HostCode:
        return std::array{Look::ThreadRunning, Look::ThreadRunnable, Look::ThreadAsleep}[kind];
    case LaneKind::Waiting:
        return std::array{Look::QueuedToSubmit, Look::SubmitToStart, Look::Unknown}[kind];
    case LaneKind::Gaps:
        return lookOfGapKind(kind);
    default:
        if (lane.mixes.empty())
            return Look::OtherCall;
        return kind == KernelSlots::kTransferKind ? Look::Transfer : Look::Kernel;
    }
}

uint32_t rgbOfKind(const Lane& lane, size_t kind)
{
    const Look look = lookOfKind(lane, kind);
    return look == Look::Kernel ? rgbOfKernel(kind - 1) : rgbOf(look);
}

std::string nameOfKind(const Timeline& timeline, const Lane& lane, size_t kind)
{
    constexpr size_t kMostNameBytes = 200;
    const Look look = lookOfKind(lane, kind);
    if (look == Look::Kernel)
        return timeline.kernelSlots().nameOf(kind - 1).substr(0, kMostNameBytes);
    return labelOf(look);
}

} // namespace gapline
