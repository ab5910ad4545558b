// The kinds of hook that model/base/functions.def names, and what happens to a function that has none.

#include "collector/inject/core/call_arguments.h"
#include "collector/inject/core/dispatcher.h"
#include "collector/inject/core/modules.h"
#include "collector/inject/lab/command.h"
#include "collector/inject/lab/conduct.h"
#include "collector/inject/lab/hooks.h"
#include "collector/inject/lab/remedies/waits.h"

#include <dlfcn.h>

namespace gapline::inject::lab {
namespace {

/// Whether a program could not tell by such a call that a wait was deferred. Where one function of these roles is an
/// exception, its hook makes the wait.
constexpr bool isHarmless(CallRole role)
{
    using enum CallRole;
    return role == Query || role == Create || role == Retain || role == Release || role == SetArgument || role == Flush;
}

/// An enqueue writes the last memory object among its arguments, and reads the others.
template <Function F, class... Args>
cl_int enqueue(const Call& call, cl_command_queue queue, Args... args)
{
    constexpr CommandType kType = traitsOf(F).command;
    Command command(call, queue, kType, isBlocking<kType>(queue, args...));
    [[maybe_unused]] const auto use = [&]([[maybe_unused]] auto value) {
        if constexpr (std::is_same_v<decltype(value), cl_mem>)
            command.uses(value, value == lastOf<cl_mem>(args...));
    };
    (use(args), ...);
    command.follows(lastOf<cl_uint>(args...), lastOf<const cl_event*>(args...));
    command.begin();
    return command.end(call.forward<F>(queue, args...), lastOf<cl_event*>(args...));
}

/// Does what the function's effect implies.
struct ByEffect {
    template <Function F, class... Args>
    static ResultOf<F> run(const Call& call, Args... args)
    {
        constexpr CallRole kRole = traitsOf(F).role;
        if constexpr (kRole == CallRole::Enqueue) {
            return enqueue<F>(call, args...);
        } else {
            if constexpr (!isHarmless(kRole))
                makeDeferredWaits();
            return call.forward<F>(args...);
        }
    }
};

/// First gives the call and its leading arguments to a note.
template <auto Note>
struct Before {
    template <Function F, class... Args>
    static ResultOf<F> run(const Call& call, Args... args)
    {
        callWithLeading(Note, call, args...);
        return ByEffect::run<F>(call, args...);
    }
};

/// After success, gives a note the call, the new object if there is one, and the leading arguments.
template <auto Note>
struct After {
    template <Function F, class... Args>
    static ResultOf<F> run(const Call& call, Args... args)
    {
        const ResultOf<F> result = ByEffect::run<F>(call, args...);
        if constexpr (std::is_pointer_v<ResultOf<F>>) {
            if (result)
                callWithLeading(Note, call, result, args...);
        } else if (result == CL_SUCCESS) {
            callWithLeading(Note, call, args...);
        }
        return result;
    }
};

/// Leaves it all to a function, which gets the call and the arguments.
template <auto Run>
struct Custom {
    template <Function F, class... Args>
    static ResultOf<F> run(const Call& call, Args... args)
    {
        return Run(call, args...);
    }
};

struct Retain {
    template <Function F>
    static cl_int run(const Call& call, auto handle)
    {
        if (const Locked objects; const auto object = objects->find(handle))
            ++object->references;
        return call.forward<F>(handle);
    }
};

/// The model cannot follow what the program may do after this.
struct Untracked {
    template <Function F, class... Args>
    static ResultOf<F> run(const Call& call, Args... args)
    {
        stopRemedies();
        return call.forward<F>(args...);
    }
};

/// Hands out a wrapper for an extension's function. Calls of one that has none go unseen.
struct LookUp {
    template <Function F, class... Args>
    static void* run(const Call& call, Args... args)
    {
        void* address = call.forward<F>(args...);
        if (!address)
            return nullptr;
        const auto* name = lastOf<const char*>(args...);
        void* wrapper = wrapperFor(functionNamed(name), address, call.loader);
        if (wrapper == address && roleOfFunction(name) != CallRole::Query)
            stopRemedies();
        return wrapper;
    }
};

template <class Kind = ByEffect>
struct Hooked : Kind {
};

template <Function>
struct HookOf;

#define CORE(name, arity, effect, policy, ...)                                                                         \
    template <>                                                                                                        \
    struct HookOf<Function::name> : Hooked<__VA_ARGS__> {                                                              \
    };
#include "model/base/functions.def"

/// The tracer's exports, as a loader. The tracer takes this library for its caller, so it is first shown the loader
/// of the real one.
const Loader& tracerBehind(Entry entry)
{
    static const Loader* const exports = [&] {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        const char* caller = moduleAt(reinterpret_cast<void*>(entry.returnAddress)).path;
        if (void* handle = caller && caller[0] ? dlopen(caller, RTLD_LAZY | RTLD_NOLOAD) : nullptr)
            reinterpret_cast<Dlsym>(realDlsym()(RTLD_NEXT, "dlsym"))(handle, "clGetPlatformIDs");
        return loaderBehind(RTLD_NEXT);
    }();
    return *exports;
}

/// In a trial that is recorded, the call goes on to the tracer.
Call callOf(Function function, void* real, const Loader& loader, Entry entry)
{
    if (!trialBoard().isRecorded)
        return {loader, entry, function, real};
    const Loader& tracer = tracerBehind(entry);
    return {tracer, entry, function, tracer[function] ? tracer[function] : real};
}

/// Whether the model needs the call to tell when a loop starts and ends. It then knows only queues and events.
template <Function F, class R, class First = void, class...>
constexpr bool mattersForTimes()
{
    const auto isLeftOut = []<class T>(std::type_identity<T>) {
        return std::is_same_v<T, cl_kernel> || std::is_same_v<T, cl_program> || std::is_same_v<T, cl_mem>;
    };
    return !isLeftOut(std::type_identity<R>()) && !isLeftOut(std::type_identity<First>());
}

template <Function F, class Pointer = PointerTo<F>>
struct Handler;

template <Function F, class R, class... Args>
struct Handler<F, R (*)(Args...)> {
    [[gnu::noinline]] static R handle(Args... args, void* real, const Loader& loader, Entry entry)
    {
        const Call call = callOf(F, real, loader, entry);
        if constexpr (std::is_void_v<R> || traitsOf(F).role == CallRole::Query) {
            return pass(call, args...);
        } else if constexpr (std::is_pointer_v<R>) {
            // The program may not have asked for the error.
            cl_int ownError = CL_SUCCESS;
            cl_int* given = lastOf<cl_int*>(args...);
            const R made = passWithError(call, given ? given : &ownError, std::index_sequence_for<Args...>(), args...);
            if (!made)
                noteFailure(F, given ? *given : ownError);
            return made;
        } else {
            const R result = pass(call, args...);
            if (result != CL_SUCCESS)
                noteFailure(F, result);
            return result;
        }
    }

    static R pass(const Call& call, Args... args)
    {
        if (!mattersForTimes<F, R, Args...>() && trialBoard().onlyTimes)
            return call.forward<F>(args...);
        return HookOf<F>::template run<F>(call, args...);
    }

    template <size_t... Index>
    static R passWithError(const Call& call, [[maybe_unused]] cl_int* error, std::index_sequence<Index...> /*indices*/,
                           Args... args)
    {
        const auto choose = [&]<size_t At>(std::integral_constant<size_t, At>, auto value) {
            if constexpr (At + 1 == sizeof...(Args) && std::is_same_v<decltype(value), cl_int*>)
                return error;
            else
                return value;
        };
        return pass(call, choose(std::integral_constant<size_t, Index>(), args)...);
    }
};

} // namespace
} // namespace gapline::inject::lab

namespace gapline::inject {
using lab::Handler;
}

#include "collector/inject/core/dispatcher.inc"
#include "collector/inject/lab/conduct.h"
