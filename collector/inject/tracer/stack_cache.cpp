#include "collector/inject/tracer/stack_cache.h"

#include "collector/inject/tracer/support.h"
#include "collector/inject/tracer/thread_state.h"

#include <algorithm>
#include <utility>

namespace gapline::tracer {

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

namespace {

constexpr size_t kLinkCount = size_t{1} << 16;
constexpr size_t kProbes = 8;
constexpr size_t kMostCacheBytes = size_t{32} << 20;
constexpr uint64_t kOtherSlots = 0; // In place of a return address: the frame has another size.

/// Leads to the stack to try next. `check` is the key xor the value, so a read that races with a write is a miss.
struct StackLink {
    std::atomic<uint64_t> check;
    std::atomic<const KnownStack*> stack;

    uint64_t keyWith(const KnownStack* value) const
    {
        return check.load(std::memory_order_relaxed) ^ reinterpret_cast<uintptr_t>(value);
    }
};

constinit std::array<StackLink, kLinkCount> g_stackLinks{};
constinit std::atomic<size_t> g_cacheBytes{0};
constinit uint64_t g_cacheSalt = 1;

const KnownStack* follow(uint64_t key)
{
    for (size_t probe = 0; probe < kProbes; ++probe) {
        const StackLink& link = g_stackLinks[(key + probe) % kLinkCount];
        const KnownStack* stack = link.stack.load(std::memory_order_acquire);
        if (!stack || link.keyWith(stack) == key)
            return stack;
    }
    return nullptr;
}

void addLink(uint64_t key, const KnownStack* stack)
{
    // With no place free, a random victim keeps two hot stacks from evicting each other for ever.
    t_thread.random = mix(t_thread.random, key);
    StackLink* target = &g_stackLinks[(key + t_thread.random % kProbes) % kLinkCount];
    for (size_t probe = 0; probe < kProbes; ++probe) {
        if (StackLink& link = g_stackLinks[(key + probe) % kLinkCount]; !link.stack.load(std::memory_order_relaxed)) {
            target = &link;
            break;
        }
    }
    target->check.store(key ^ reinterpret_cast<uintptr_t>(stack), std::memory_order_relaxed);
    target->stack.store(stack, std::memory_order_release);
}

uint64_t keyOfEntry(Entry entry)
{
    return mix(mix(g_cacheSalt, entry.frame), entry.returnAddress);
}

uint64_t keyOfBranch(const KnownStack* from, size_t frame, uintptr_t value)
{
    return mix(mix(frame, reinterpret_cast<uintptr_t>(from) << 8), value);
}

/// The first frame from this one on that is not on the thread's stack, or the count. Each match shows that the next
/// slot can be read.
size_t firstDifference(const KnownStack& stack, size_t at)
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

[[gnu::noinline]] const KnownStack* search(uint64_t entryKey, StackMiss& miss)
{
    size_t at = 0;
    for (const KnownStack* stack = follow(entryKey); stack;) {
        at = firstDifference(*stack, at);
        if (at == stack->count)
            return stack;
        miss = {stack, static_cast<uint32_t>(at)};
        stack = follow(keyOfBranch(miss.nearest, at, readSlot(stack->frames()[at].slot)));
        if (!stack)
            stack = follow(keyOfBranch(miss.nearest, std::exchange(at, 0), kOtherSlots));
    }
    return nullptr;
}

} // namespace

wire::StackId findStack(Entry entry, StackMiss& miss)
{
    const uint64_t entryKey = keyOfEntry(entry);
    const KnownStack* last = t_thread.lastStack;
    const KnownStack* stack = last ? last->successor.load(std::memory_order_acquire) : nullptr;
    if (!stack || stack->entryKey != entryKey || firstDifference(*stack, 0) != stack->count) {
        stack = search(entryKey, miss);
        if (last)
            last->successor.store(stack, std::memory_order_release);
    }
    t_thread.lastStack = stack;
    return stack ? stack->id : wire::StackId::None;
}

[[gnu::noinline]] void rememberStack(Entry entry, const StackMiss& miss, std::span<const uintptr_t> slots,
                                     wire::StackId id)
{
    const size_t bytes = sizeof(KnownStack) + slots.size() * sizeof(KnownStack::Frame);
    void* memory = g_cacheBytes.fetch_add(bytes) < kMostCacheBytes ? allocateForever(bytes) : nullptr;
    if (!memory)
        return;
    auto* stack = new (memory) KnownStack{id, slots.size(), keyOfEntry(entry)};
    std::transform(slots.begin(), slots.end(), stack->frames(), [](uintptr_t slot) {
        return KnownStack::Frame{slot, readSlot(slot)};
    });
    if (!miss.nearest)
        return addLink(keyOfEntry(entry), stack);
    const bool hasSameSlots =
        miss.frame < slots.size() && std::equal(slots.begin(), slots.begin() + miss.frame + 1, miss.nearest->frames(),
                                                [](uintptr_t slot, const auto& frame) { return slot == frame.slot; });
    addLink(keyOfBranch(miss.nearest, miss.frame, hasSameSlots ? stack->frames()[miss.frame].value : kOtherSlots),
            stack);
}

void clearStackCache()
{
    ++g_cacheSalt;
}

} // namespace gapline::tracer
