// The one wrapper template, which records a call.

#include "collector/tracer/wrappers.h"

#include "collector/tracer/policies.h"
#include "collector/tracer/stacks.h"

#include <utility>

namespace gapline::tracer {
namespace {

constexpr uint8_t kQueriesPerStack = 61; // A prime, so that it does not lock onto a loop.

constexpr uint16_t kRoutineStacks = 1000;
constexpr uint16_t kCallsPerCost = 251; // Likewise.
constexpr int64_t kInterruptedNs = 20'000;

template <Function>
struct PolicyOf;

#define CORE(name, arity, ...)                                                                                         \
    template <>                                                                                                        \
    struct PolicyOf<Function::name> : __VA_ARGS__ {                                                                    \
    };
#define EXTENSION CORE
#include "collector/wire/functions.def"

template <Function F>
bool wantsStack(ThreadState& thread)
{
    constexpr Stacks kStacks = PolicyOf<F>::kStacks;
    if (kStacks == Stacks::Routine && thread.routineStackCount < kRoutineStacks) {
        ++thread.routineStackCount;
    } else if (kStacks == Stacks::Routine || kStacks == Stacks::Sampled) {
        uint8_t& left = thread.callsUntilStack[wire::indexOf(F)];
        if (left-- != 0)
            return false;
        left = kQueriesPerStack - 1;
    }
    return kStacks != Stacks::Never && isRecording();
}

[[gnu::noinline]] void measureCost(wire::CallClass callClass, int64_t ns)
{
    if (std::exchange(t_thread.isMeasuringCost, false) && !isPaused() && ns > 0 && ns < kInterruptedNs)
        tallyCost(callClass, ns);
    t_thread.callsUntilCost = kCallsPerCost - 1;
}

template <class First, class... Rest>
Handle* handleOfFirst(First first, Rest... /*rest*/)
{
    if constexpr (std::is_pointer_v<First> && std::is_class_v<std::remove_pointer_t<First>> &&
                  !std::is_same_v<First, cl_platform_id> && !std::is_same_v<First, cl_device_id>)
        return findHandle(first);
    return nullptr;
}

template <Function F, class Pointer = PointerTo<F>>
struct Wrapper;

template <Function F, class R, class... Args>
struct Wrapper<F, R (*)(Args...)> {
    using Pointer = R (*)(Args...);

    [[gnu::noinline, gnu::flatten]] static R enter(Args... args, void* real, const Loader& loader, Entry entry)
    {
        ThreadState& thread = t_thread;
        Forwarding outer = thread.forwarding;
        if (!outer.encloses(entry.frame))
            outer = {};
        // The same call at a second way in, such as the layer behind the exported entry point. A callback that calls
        // the same function again comes by the same way, and is recorded.
        if (outer.function == F && outer.real != real)
            return reinterpret_cast<Pointer>(real)(args...);

        if (thread.stream == 0) [[unlikely]]
            openStream();
        Call call(F, loader);
        if constexpr (PolicyOf<F>::kIsQuick)
            call.useQuickClock();
        int64_t enteredNs = 0;
        if (thread.callsUntilCost-- == 0) [[unlikely]] {
            thread.isMeasuringCost = true;
            enteredNs = call.nowNs();
        }
        if (isPaused()) [[unlikely]]
            call.silence();
        else if (wantsStack<F>(thread))
            call.record.stack = captureStack(entry);
        if constexpr (sizeof...(Args) > 0) {
            call.subject = handleOfFirst(args...);
            call.record.object = idOf(call.subject);
        }
        thread.forwarding = {entry.frame, real, F};
        const auto result = PolicyOf<F>::run(call, reinterpret_cast<Pointer>(real), args...);
        thread.forwarding = outer;
        // The one more clock reading between `enteredNs` and now stands for the one inside the call's own times.
        if (enteredNs != 0) [[unlikely]]
            measureCost(PolicyOf<F>::kClass, call.nowNs() - enteredNs - (call.record.endNs - call.record.startNs));
        return static_cast<R>(result);
    }
};

} // namespace
} // namespace gapline::tracer

#include "collector/tracer/entry_points.inc"
