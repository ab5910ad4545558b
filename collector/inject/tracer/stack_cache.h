#pragma once

// Recognises a native stack that was unwound before, by finding the same return addresses in the same stack slots.
//
// Each stack is one array, so the usual cost is two loads for each frame that do not wait for each other. A loop makes
// its calls in one order, so the stack that came next the last time is tried first. Failing that, a table gives the
// first stack to try, and another wherever a frame differs.

#include "collector/inject/tracer/stacks.h"

#include <span>

namespace gapline::tracer {

/// Where a stack that was not found would hang in the cache.
struct StackMiss {
    const struct KnownStack* nearest = nullptr;
    uint32_t frame = 0; ///< The first of `nearest` that differs.
};

/// StackId::None if the stack above the entry is not known.
wire::StackId findStack(Entry entry, StackMiss& miss);

/// `slots` are the places of the return addresses after the entry's own.
void rememberStack(Entry entry, const StackMiss& miss, std::span<const uintptr_t> slots, wire::StackId id);

void clearStackCache();

__attribute__((no_sanitize("address", "thread"))) inline uintptr_t readSlot(uintptr_t slot)
{
    return *reinterpret_cast<const volatile uintptr_t*>(slot); // NOLINT(performance-no-int-to-ptr)
}

} // namespace gapline::tracer
