#include "collector/inject/core/stack_cache.h"

#include <algorithm>
#include <utility>

namespace gapline::inject {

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
    t_context.random = mix(t_context.random, key);
    StackLink* target = &g_stackLinks[(key + t_context.random % kProbes) % kLinkCount];
    for (size_t probe = 0; probe < kProbes; ++probe) {
        if (StackLink& link = g_stackLinks[(key + probe) % kLinkCount]; !link.stack.load(std::memory_order_relaxed)) {
            target = &link;
            break;
        }
    }
    target->check.store(key ^ reinterpret_cast<uintptr_t>(stack), std::memory_order_relaxed);
    target->stack.store(stack, std::memory_order_release);
}

uint64_t keyOfBranch(const KnownStack* from, size_t frame, uintptr_t value)
{
    return mix(mix(frame, reinterpret_cast<uintptr_t>(from) << 8), value);
}

} // namespace

const KnownStack* searchStacks(uint64_t entryKey, StackMiss& miss)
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

void rememberStack(Entry entry, const StackMiss& miss, std::span<const uintptr_t> slots, wire::StackId id)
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

} // namespace gapline::inject
