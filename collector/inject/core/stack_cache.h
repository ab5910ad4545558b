#pragma once

// Recognises a native stack that was unwound before, by finding the same return addresses in the same stack slots.
//
// Each stack is one array, so the usual cost is two loads for each frame that do not wait for each other. A loop makes
// its calls in one order, so the stack that came next the last time is tried first. Failing that, a table gives the
// first stack to try, and another wherever a frame differs.

#include "collector/inject/core/support.h"
#include "collector/inject/core/thread_context.h"
#include "collector/wire/records.h"

#include <span>

namespace gapline::inject {

/// It is never freed, and only its guess changes. Its frames follow it.
struct KnownStack {
    struct Frame {
        uintptr_t slot;
        uintptr_t value;
    };

    wire::StackId id;
    size_t count;
    uint64_t entryKey;
    mutable std::atomic<const KnownStack*> successor{}; ///< The stack that last came next on a thread.

    Frame* frames() { return reinterpret_cast<Frame*>(this + 1); }
    const Frame* frames() const { return reinterpret_cast<const Frame*>(this + 1); }
};

/// Where a stack that was not found would hang in the cache.
struct StackMiss {
    const KnownStack* nearest = nullptr;
    uint32_t frame = 0; ///< The first of `nearest` that differs.
};

/// Part of every key, so that a new value empties the cache.
inline constinit uint64_t g_cacheSalt = 1;

/// Follows the table from the key of an entry. Null if the stack is not known.
const KnownStack* searchStacks(uint64_t entryKey, StackMiss& miss);

/// `slots` are the places of the return addresses after the entry's own.
void rememberStack(Entry entry, const StackMiss& miss, std::span<const uintptr_t> slots, wire::StackId id);

inline void clearStackCache()
{
    ++g_cacheSalt;
}

__attribute__((no_sanitize("address", "thread"))) inline uintptr_t readSlot(uintptr_t slot)
{
    return *reinterpret_cast<const volatile uintptr_t*>(slot); // NOLINT(performance-no-int-to-ptr)
}

inline uint64_t keyOfEntry(Entry entry)
{
    return mix(mix(g_cacheSalt, entry.frame), entry.returnAddress);
}

/// The first frame from this one on that is not on the thread's stack, or the count. Each match shows that the next
/// slot can be read.
inline size_t firstDifference(const KnownStack& stack, size_t at)
{
    const KnownStack::Frame* frames = stack.frames();
    const size_t count = stack.count;
#pragma GCC unroll 4
    for (; at < count; ++at) {
        if (readSlot(frames[at].slot) != frames[at].value)
            break;
    }
    return at;
}

/// StackId::None if the stack above the entry is not known.
inline wire::StackId findStack(Entry entry, StackMiss& miss)
{
    const uint64_t entryKey = keyOfEntry(entry);
    const KnownStack* last = t_context.lastStack;
    const KnownStack* stack = last ? last->successor.load(std::memory_order_acquire) : nullptr;
    if (!stack || stack->entryKey != entryKey || firstDifference(*stack, 0) != stack->count) {
        stack = searchStacks(entryKey, miss);
        if (last)
            last->successor.store(stack, std::memory_order_release);
    }
    t_context.lastStack = stack;
    return stack ? stack->id : wire::StackId::None;
}

} // namespace gapline::inject
