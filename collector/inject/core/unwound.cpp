#include "collector/inject/core/unwound.h"

#include <algorithm>
#include <unwind.h>
#include <utility>

namespace gapline::inject {
namespace {

/// Arm's pointer authentication signs a saved return address in its top bits.
bool holds(uintptr_t slot, uintptr_t address)
{
    return slot % sizeof(uintptr_t) == 0 && (readSlot(slot) ^ address) << 16 == 0;
}

/// Where the function that was last visited, whose frame ends at `frameEnd`, keeps its return address.
uintptr_t slotOf([[maybe_unused]] const Unwound& stack, uintptr_t frameEnd, uintptr_t address)
{
#ifdef __aarch64__
    // It can be anywhere in the frame: beside the saved frame pointer, or without one wherever it is found just once.
    constexpr uintptr_t kMostSearchedBytes = 1 << 16;
    const uintptr_t inRecord = stack.lastFramePointer + sizeof(uintptr_t);
    if (inRecord > stack.lastFrame && inRecord < frameEnd && holds(inRecord, address))
        return inRecord;
    uintptr_t found = 0;
    for (uintptr_t slot = stack.lastFrame; slot < frameEnd && frameEnd - slot <= kMostSearchedBytes;
         slot += sizeof slot) {
        if (holds(slot, address) && std::exchange(found, slot) != 0)
            return 0;
    }
    return found;
#else
    // A signal frame keeps it elsewhere.
    return holds(frameEnd - sizeof(uintptr_t), address) ? frameEnd - sizeof(uintptr_t) : 0;
#endif
}

_Unwind_Reason_Code addFrame(_Unwind_Context* context, void* data)
{
    Unwound& stack = *static_cast<Unwound*>(data);
    const uintptr_t calleeFrame = _Unwind_GetCFA(context);
    if (stack.count == 0 && calleeFrame < stack.firstFrame)
        return _URC_NO_REASON;
    const uintptr_t address = _Unwind_GetIP(context);
    if (address == 0)
        return _URC_END_OF_STACK;
    stack.addresses[stack.count] = address;
    stack.slots[stack.count] = stack.count > 0 ? slotOf(stack, calleeFrame, address) : 0;
    stack.lastFrame = calleeFrame;
#ifdef __aarch64__
    constexpr int kFramePointer = 29;
    stack.lastFramePointer = _Unwind_GetGR(context, kFramePointer);
#endif
    return ++stack.count < Unwound::kMaxFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
}

} // namespace

Unwound::Unwound(Entry entry) : firstFrame(entry.frame)
{
    _Unwind_Backtrace(addFrame, this);
}

void Unwound::remember(Entry entry, const StackMiss& miss, wire::StackId id) const
{
    if (const std::span later(slots.data() + 1, count - 1); std::find(later.begin(), later.end(), 0) == later.end())
        rememberStack(entry, miss, later, id);
}

} // namespace gapline::inject
