// The entry points of an injected library, and the dispatcher that they all lead to. They are exported symbols, and
// pointers that are handed out at run time.
//
// One file of the library includes this, after it has defined what to do with a call:
// inject::Handler<F>::handle(arguments..., real, loader, entry).

#include "collector/inject/core/dispatcher.h"

#include <utility>

namespace gapline::inject {
namespace {

constexpr size_t kBindingsPerFunction = 8;

struct Binding {
    std::atomic<void*> real;
    std::atomic<const Loader*> loader;
};

constinit std::array<std::array<Binding, kBindingsPerFunction>, wire::kFunctionCount> g_bindings{};

template <Function F, class Pointer = PointerTo<F>>
struct EntryPoints;

template <Function F, class R, class... Args>
struct EntryPoints<F, R (*)(Args...)> {
    using Pointer = R (*)(Args...);

    /// A call can pass two ways in, such as an exported symbol and then the layer. Only the first handles it. A callback
    /// that calls the same function again comes by the same way, and is a new call.
    [[gnu::always_inline]] static R dispatch(Args... args, void* real, const Loader& loader, Entry entry)
    {
        if (const Forwarding& outer = t_context.forwarding; outer.isActive()) [[unlikely]] {
            if (outer.function == F && outer.real != real && outer.encloses(entry))
                return reinterpret_cast<Pointer>(real)(args...);
        }
        return Handler<F>::handle(args..., real, loader, entry);
    }

    template <size_t Slot>
    static R bound(Args... args)
    {
        const Binding& binding = g_bindings[wire::indexOf(F)][Slot];
        return dispatch(args..., binding.real.load(std::memory_order_relaxed),
                        *binding.loader.load(std::memory_order_acquire), GAPLINE_ENTRY);
    }

    static void* boundAt(size_t slot)
    {
        return [&]<size_t... Slot>(std::index_sequence<Slot...>)
        {
            return reinterpret_cast<void*>(std::array<Pointer, sizeof...(Slot)>{bound<Slot>...}[slot]);
        }
        (std::make_index_sequence<kBindingsPerFunction>{});
    }

    [[gnu::always_inline]] static R exported(Entry entry, Args... args)
    {
        CallerModule& caller = t_context.caller;
        if (!caller.holds(entry.returnAddress)) [[unlikely]]
            caller =
                resolveCaller(reinterpret_cast<const void*>(entry.returnAddress)); // NOLINT(performance-no-int-to-ptr)
        void* real = caller.loader ? (*caller.loader)[F] : nullptr;
        if (!real) [[unlikely]]
            return unavailable(args...);
        if (caller.isLoader) [[unlikely]]
            return reinterpret_cast<Pointer>(real)(args...);
        return dispatch(args..., real, *caller.loader, entry);
    }

    /// Reached only through a weak reference, in a program whose loader is missing or lacks the function.
    static R unavailable([[maybe_unused]] Args... args)
    {
        if constexpr (std::is_same_v<R, cl_int>) {
            return F == Function::clGetPlatformIDs ? CL_PLATFORM_NOT_FOUND_KHR : CL_INVALID_OPERATION;
        } else {
            if constexpr (auto last = std::get<sizeof...(Args) - 1>(std::tuple(args...));
                          std::is_same_v<decltype(last), cl_int*>) {
                if (last)
                    *last = CL_INVALID_OPERATION;
            }
            return R();
        }
    }
};

constexpr std::array<void* (*)(size_t), wire::kFunctionCount> kBoundAt = {
#define CORE(name, ...) EntryPoints<Function::name>::boundAt,
#include "model/base/functions.def"
};

template <Function F, size_t N>
using Argument = std::tuple_element_t<N, typename Parts<PointerTo<F>>::Arguments>;

} // namespace

void* wrapperFor(Function function, void* real, const Loader& loader)
{
    if (function == Function::Count || !real)
        return real;
    for (size_t slot = 0; slot < kBindingsPerFunction; ++slot) {
        Binding& binding = g_bindings[wire::indexOf(function)][slot];
        void* bound = nullptr;
        if (binding.real.compare_exchange_strong(bound, real) || bound == real) {
            const Loader* none = nullptr;
            binding.loader.compare_exchange_strong(none, &loader);
            return kBoundAt[wire::indexOf(function)](slot);
        }
    }
    return real;
}

// The compiler holds each definition, and so each arity in the list, against the header's declaration.
// clang-format off
#define EACH_0(M, f)
#define EACH_1(M, f) M(f, 0)
#define EACH_2(M, f) EACH_1(M, f), M(f, 1)
#define EACH_3(M, f) EACH_2(M, f), M(f, 2)
#define EACH_4(M, f) EACH_3(M, f), M(f, 3)
#define EACH_5(M, f) EACH_4(M, f), M(f, 4)
#define EACH_6(M, f) EACH_5(M, f), M(f, 5)
#define EACH_7(M, f) EACH_6(M, f), M(f, 6)
#define EACH_8(M, f) EACH_7(M, f), M(f, 7)
#define EACH_9(M, f) EACH_8(M, f), M(f, 8)
#define EACH_10(M, f) EACH_9(M, f), M(f, 9)
#define EACH_11(M, f) EACH_10(M, f), M(f, 10)
#define EACH_12(M, f) EACH_11(M, f), M(f, 11)
#define EACH_13(M, f) EACH_12(M, f), M(f, 12)
#define EACH_14(M, f) EACH_13(M, f), M(f, 13)
// clang-format on
#define PARAMETER(name, n) Argument<Function::name, n> a##n
#define VALUE(name, n) a##n
#define FORWARD(name, ...) EntryPoints<Function::name>::exported(GAPLINE_ENTRY __VA_OPT__(, ) __VA_ARGS__)
#define CORE(name, arity, ...)                                                                                         \
    GAPLINE_EXPORT ResultOf<Function::name> name(EACH_##arity(PARAMETER, name))                                        \
    {                                                                                                                  \
        return FORWARD(name, EACH_##arity(VALUE, name));                                                               \
    }
#define EXTENSION(...)
#include "model/base/functions.def"

} // namespace gapline::inject
