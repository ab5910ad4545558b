#include "collector/tracer/stacks.h"

#include "collector/tracer/modules.h"
#include "collector/tracer/stream.h"
#include "collector/tracer/support.h"

#include <unwind.h>

namespace gapline::tracer {
namespace {

constexpr size_t kMaxFrames = 64;
constexpr size_t kStepCount = size_t{1} << 15;
constexpr size_t kProbes = 4;
constexpr uint64_t kLastStep = 1; // Slots are aligned, so the low bit tells a stack's id from the next slot.

/// One edge of a trie of stacks, keyed by the hash of the path so far. `check` is the key xor the value, so a read
/// that races with a write is a miss.
struct Step {
    std::atomic<uint64_t> check;
    std::atomic<uint64_t> value;
};

constinit std::array<Step, kStepCount> g_steps{};
constinit uint64_t g_salt = 1;

uint64_t findStep(uint64_t key)
{
    for (size_t probe = 0; probe < kProbes; ++probe) {
        const Step& step = g_steps[(key + probe) % kStepCount];
        const uint64_t value = step.value.load(std::memory_order_acquire);
        if ((step.check.load(std::memory_order_relaxed) ^ value) == key)
            return value;
    }
    return 0;
}

void addStep(uint64_t key, uint64_t value)
{
    // With no slot free, a random victim keeps two hot stacks from evicting each other for ever.
    t_thread.random = mix(t_thread.random, key);
    Step* target = &g_steps[(key + t_thread.random % kProbes) % kStepCount];
    for (size_t probe = 0; probe < kProbes; ++probe) {
        Step& step = g_steps[(key + probe) % kStepCount];
        const uint64_t old = step.value.load(std::memory_order_relaxed);
        if (old == 0 || (step.check.load(std::memory_order_relaxed) ^ old) == key) {
            target = &step;
            break;
        }
    }
    target->check.store(key ^ value, std::memory_order_relaxed);
    target->value.store(value, std::memory_order_release);
}

__attribute__((no_sanitize("address", "thread"))) uintptr_t readSlot(uintptr_t slot)
{
    return *reinterpret_cast<const volatile uintptr_t*>(slot); // NOLINT(performance-no-int-to-ptr)
}

struct Unwound {
    uintptr_t firstFrame = 0;
    size_t count = 0;
    std::array<uint64_t, kMaxFrames> addresses{};
    std::array<uintptr_t, kMaxFrames> slots{};
};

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
    stack.slots[stack.count] = calleeFrame - sizeof(uintptr_t);
    return ++stack.count < kMaxFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void remember(const Unwound& stack, uint64_t id)
{
    // A signal frame, or a processor with a link register, keeps its return address elsewhere.
    for (size_t i = 0; i < stack.count; ++i) {
        if (stack.slots[i] % sizeof(uintptr_t) != 0 || readSlot(stack.slots[i]) != stack.addresses[i])
            return;
    }
    uint64_t key = mix(g_salt, stack.slots[0]);
    for (size_t i = 0; i < stack.count; ++i) {
        key = mix(key, stack.addresses[i]);
        addStep(key, i + 1 < stack.count ? stack.slots[i + 1] : id);
    }
}

[[gnu::noinline]] wire::StackId unwind(uintptr_t frame)
{
    const KeepErrno keep;
    const int64_t startNs = wire::nowNs();
    Unwound stack;
    stack.firstFrame = frame;
    _Unwind_Backtrace(addFrame, &stack);
    if (stack.count == 0)
        return wire::StackId::None;

    uint64_t id = emitModulesIfChanged();
    for (size_t i = 0; i < stack.count; ++i)
        id = mix(id, stack.addresses[i]);
    id |= kLastStep;
    emit(wire::StackRecord{wire::StackId{id}}, 0, bytesOf(stack.addresses.data(), stack.count));
    remember(stack, id);
    emitTracerSpan(wire::TracerWork::Unwind, startNs);
    return wire::StackId{id};
}

} // namespace

wire::StackId captureStack(uintptr_t frame)
{
    uint64_t next = frame - sizeof(uintptr_t);
    uint64_t key = mix(g_salt, next);
    do {
        key = mix(key, readSlot(next));
        next = findStep(key);
    } while (next != 0 && !(next & kLastStep));
    return next != 0 ? wire::StackId{next} : unwind(frame);
}

void forgetStacks()
{
    ++g_salt;
    forgetModules();
}

} // namespace gapline::tracer
