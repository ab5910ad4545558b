// Where each call goes. Only a function that is known to be harmless passes without the waits that were left out.

#include "collector/inject/lab/remedies/command.h"
#include "collector/inject/lab/remedies/hooks.h"
#include "collector/inject/tracer/modules.h"
#include "collector/inject/tracer/wrappers.h"

#include <dlfcn.h>
#include <string_view>

namespace gapline::remedies {
namespace {

template <Function F>
constexpr auto kHook = nullptr;
template <Function F>
constexpr uint32_t kEffects = effect::Opaque;

#define HOOK(name, function)                                                                                           \
    template <>                                                                                                        \
    constexpr auto kHook<Function::name> = function;
#define COMMAND(name, effects)                                                                                         \
    template <>                                                                                                        \
    constexpr uint32_t kEffects<Function::name> = effects;
#include "collector/inject/lab/remedies/hooks.def"

template <Function F, class... Texts>
constexpr bool begins(Texts... starts)
{
    return (std::string_view(wire::kFunctionNames[wire::indexOf(F)]).starts_with(starts) || ...);
}

template <Function F, class... Texts>
constexpr bool mentions(Texts... words)
{
    return ((std::string_view(wire::kFunctionNames[wire::indexOf(F)]).find(words) != std::string_view::npos) || ...);
}

/// The last argument of that type, or zero.
template <class T, class... Args>
T lastOf(Args... args)
{
    T found{};
    [[maybe_unused]] const auto take = [&]([[maybe_unused]] auto value) {
        if constexpr (std::is_same_v<decltype(value), T>)
            found = value;
    };
    (take(args), ...);
    return found;
}

/// The tracer's exports, as a loader. The tracer takes this library for its caller, so it is first shown the loader
/// of the real one.
const Loader& tracerBehind(tracer::Entry entry)
{
    static const Loader* const exports = [&] {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        const char* caller = tracer::moduleAt(reinterpret_cast<void*>(entry.returnAddress)).path;
        if (void* handle = caller && caller[0] ? dlopen(caller, RTLD_LAZY | RTLD_NOLOAD) : nullptr)
            reinterpret_cast<tracer::Dlsym>(tracer::realDlsym()(RTLD_NEXT, "dlsym"))(handle, "clGetPlatformIDs");
        return tracer::loaderBehind(RTLD_NEXT);
    }();
    return *exports;
}

void* lookUp(const Loader& loader, void* address, std::string_view name)
{
    void* wrapper = tracer::wrapperFor(tracer::functionNamed(name.data()), address, loader);
    if (wrapper == address && !name.starts_with("clGet") && !name.starts_with("clIcd"))
        goBlind();
    return wrapper;
}

template <Function F, class... Args>
cl_int enqueue(const Call& call, void* real, cl_command_queue queue, Args... args)
{
    Command command(call, queue, kEffects<F>);
    if constexpr (kEffects<F> != effect::Opaque) {
        [[maybe_unused]] const auto use = [&]([[maybe_unused]] auto value) {
            if constexpr (std::is_same_v<decltype(value), cl_mem>)
                command.uses(value, value == lastOf<cl_mem>(args...));
        };
        (use(args), ...);
        // A cl_bool is a cl_uint too.
        if constexpr (kEffects<F> == effect::ReadsHost)
            command.blocks(std::get<1>(std::tuple(args...)));
        command.follows(lastOf<cl_uint>(args...), lastOf<const cl_event*>(args...));
    }
    command.begin();
    return command.end(passDown<F>(real, queue, args...), lastOf<cl_event*>(args...));
}

template <Function F, class R, class... Args>
R dispatch(const Call& call, void* real, Args... args)
{
    constexpr bool kIsUnknown = mentions<F>("CommandBufferKHR", "FromGL", "FromEGL", "SetCommandQueueProperty");
    if constexpr (!std::is_null_pointer_v<decltype(kHook<F>)>) {
        return kHook<F>(call, args...);
    } else if constexpr (begins<F>("clGetExtensionFunctionAddress")) {
        void* address = passDown<F>(real, args...);
        return address ? lookUp(call.loader, address, lastOf<const char*>(args...)) : nullptr;
    } else if constexpr (begins<F>("clEnqueue") && !kIsUnknown) {
        if constexpr (mentions<F>("Native", "Acquire", "HostPipe"))
            hideResults(GuardReason::UnknownFunction);
        else if constexpr (mentions<F>("SVM", "INTEL"))
            hideResults(GuardReason::SharedMemory);
        return enqueue<F>(call, real, args...);
    } else {
        if constexpr (kIsUnknown)
            goBlind();
        else if constexpr (begins<F>("clSetKernelExecInfo"))
            noteExecInfo(args...);
        else if constexpr (begins<F>("clSetKernel"))
            noteChange(lastOf<cl_kernel>(args...));
        else if constexpr (!begins<F>("clGet", "clRetain", "clRelease", "clCreate", "clFlush"))
            payDebts();
        if constexpr (mentions<F>("SVMAlloc", "MemAllocINTEL"))
            noteAllocation();
        if constexpr (begins<F>("clCompileProgram", "clSetProgram")) {
            if (!noteChange(call, lastOf<cl_program>(args...), F == Function::clCompileProgram))
                return CL_INVALID_OPERATION;
        }
        if constexpr (requires { noteMade(call, R()); }) {
            const R made = passDown<F>(real, args...);
            if (made)
                noteMade(call, made);
            return made;
        } else {
            return passDown<F>(real, args...);
        }
    }
}

} // namespace
} // namespace gapline::remedies

namespace gapline::tracer {
namespace {

template <Function F, class Pointer = PointerTo<F>>
struct Wrapper;

template <Function F, class R, class... Args>
struct Wrapper<F, R (*)(Args...)> {
    [[gnu::noinline]] static R enter(Args... args, void* real, const Loader& loader, Entry entry)
    {
        const Forwarding& outer = t_thread.forwarding;
        if (!remedies::board() || (outer.encloses(entry.frame) && outer.function == F && outer.real != real))
            return reinterpret_cast<R (*)(Args...)>(real)(args...);
        const Loader& below = remedies::board()->isRecorded ? remedies::tracerBehind(entry) : loader;
        return remedies::dispatch<F, R>({below, entry}, &below != &loader && below[F] ? below[F] : real, args...);
    }
};

} // namespace
} // namespace gapline::tracer

#include "collector/inject/tracer/entry_points.inc"
