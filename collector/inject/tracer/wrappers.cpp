// The one wrapper template, which records a call.

#include "collector/inject/tracer/policies.h"
#include "collector/inject/tracer/stacks.h"

#include <utility>

namespace gapline::inject::tracer {
namespace {

constexpr uint8_t kQueriesPerStack = 61; // A prime, so that it does not lock onto a loop.

constexpr uint16_t kRoutineStacks = 1000;
constexpr uint16_t kCallsPerCost = 251; // Likewise.
constexpr int64_t kInterruptedNs = 20'000;

template <Function>
struct PolicyOf;

#define CORE(name, arity, effect, policy, ...)                                                                         \
    template <>                                                                                                        \
    struct PolicyOf<Function::name> : policy {                                                                         \
    };
#include "model/base/functions.def"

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

/// Measures what recording costs, for one call in many: the time that it lives, less the call's own.
class CostMeasurement {
public:
    CostMeasurement(wire::CallClass callClass, bool isQuick) : m_class(callClass), m_isQuick(isQuick)
    {
        ThreadState& thread = t_thread;
        if (thread.routineCallsLeft != 0) {
            --thread.routineCallsLeft;
            return;
        }
        thread.routineCallsLeft = kCallsPerCost - 1;
        thread.isMeasuringCost = true;
        m_startNs = threadTimeNs(m_isQuick);
    }
    CostMeasurement(const CostMeasurement&) = delete;
    CostMeasurement& operator=(const CostMeasurement&) = delete;

    ~CostMeasurement()
    {
        if (m_startNs == 0)
            return;
        // The one more clock reading in this time stands for the one inside the call's own times.
        const int64_t ns = threadTimeNs(m_isQuick) - m_startNs - t_thread.lastCallNs;
        if (std::exchange(t_thread.isMeasuringCost, false) && !isPaused() && ns > 0 && ns < kInterruptedNs)
            tallyCost(m_class, ns);
    }

private:
    wire::CallClass m_class;
    bool m_isQuick;
    int64_t m_startNs = 0;
};

template <class First, class... Rest>
Handle* handleOfFirst(First first, Rest... /*rest*/)
{
    if constexpr (std::is_pointer_v<First> && std::is_class_v<std::remove_pointer_t<First>> &&
                  !std::is_same_v<First, cl_platform_id> && !std::is_same_v<First, cl_device_id>)
        return findHandle(first);
    return nullptr;
}

template <Function F, class Pointer = PointerTo<F>>
struct Handler;

/// Whether the next call needs nothing special, which is so for nearly all. It counts the call if so.
[[gnu::always_inline]] inline bool takeRoutineCall(ThreadState& thread)
{
    if (t_context.forwarding.isActive() || thread.routineCallsLeft == 0 || isPaused()) [[unlikely]]
        return false;
    --thread.routineCallsLeft;
    return true;
}

template <Function F, class R, class... Args>
struct Handler<F, R (*)(Args...)> {
    using Pointer = R (*)(Args...);
    using Policy = PolicyOf<F>;

    [[gnu::always_inline]] static R handle(Args... args, void* real, const Loader& loader, Entry entry)
    {
        if constexpr (Policy::kIsFrequent) {
            if (takeRoutineCall(t_thread)) [[likely]]
                return recordRoutine(args..., real, loader, entry);
        }
        return recordAny(args..., real, loader, entry);
    }

private:
    static auto runPolicy(Call& call, Pointer real, Args... args)
    {
        if constexpr (Policy::kClass == wire::CallClass::Enqueue)
            return Policy::template run<traitsOf(F).command>(call, real, args...);
        else
            return Policy::run(call, real, args...);
    }

    static R record(Args... args, void* real, Call& call, Entry entry, const Forwarding& outer)
    {
        ThreadState& thread = t_thread;
        if constexpr (Policy::kIsQuick)
            call.useQuickClock();
        if (!call.isSilent() && wantsStack<F>(thread))
            call.record.stack = captureStack(entry);
        if constexpr (sizeof...(Args) > 0) {
            call.subject = handleOfFirst(args...);
            call.record.object = idOf(call.subject);
        }
        const ForwardingScope scope({entry.frame, real, F}, outer);
        const auto result = runPolicy(call, reinterpret_cast<Pointer>(real), args...);
        thread.lastCallNs = call.record.endNs - call.record.startNs;
        return static_cast<R>(result);
    }

    /// The same code as for any call, inlined whole, so that the compiler drops all that a routine call does not need.
    [[gnu::noinline, gnu::flatten]] static R recordRoutine(Args... args, void* real, const Loader& loader, Entry entry)
    {
        Call call(F, loader);
        return record(args..., real, call, entry, {});
    }

    [[gnu::noinline]] static R recordAny(Args... args, void* real, const Loader& loader, Entry entry)
    {
        ThreadState& thread = t_thread;
        if (thread.stream == 0) [[unlikely]]
            openStream();
        Forwarding outer = t_context.forwarding;
        if (!outer.encloses(entry))
            outer = {};
        const bool isSilent = isPaused();
        const CostMeasurement measurement(Policy::kClass, Policy::kIsQuick);
        // The cost that is measured must be that of the usual path.
        if constexpr (Policy::kIsFrequent) {
            if (!outer.isActive() && !isSilent)
                return recordRoutine(args..., real, loader, entry);
        }
        Call call(F, loader);
        if (isSilent)
            call.silence();
        return record(args..., real, call, entry, outer);
    }
};

} // namespace
} // namespace gapline::inject::tracer

namespace gapline::inject {
using tracer::Handler;
}

#include "collector/inject/core/dispatcher.inc"
