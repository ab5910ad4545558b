// The entry points of the capturing library, and what each notes of the program's objects.

#include "collector/inject/lab/capture/launches.h"
#include "collector/inject/tracer/stacks.h"
#include "collector/inject/tracer/support.h"
#include "collector/inject/tracer/wrappers.h"
#include "collector/wire/hash.h"

#include <bit>
#include <unistd.h>
#include <utility>

namespace gapline::capture {
namespace {

using tracer::mix;

// A note gets the loader, the call's result if it runs after the call, and as many of the call's arguments as it names.

template <KnownHandle::Kind Kind>
void noteHandle(const Loader& /*loader*/, void* handle)
{
    withObjects([&](Objects& objects) { objects.handles[handle] = {Kind}; });
}

template <int Change>
void countReference(const Loader& /*loader*/, cl_mem memory)
{
    withObjects([&](Objects& objects) {
        if (const auto found = objects.handles.find(memory); found != objects.handles.end())
            found->second.references += Change;
    });
}

template <int Change>
void countUserEvent(const Loader& /*loader*/)
{
    withObjects([](Objects& objects) { objects.openUserEvents += Change; });
}

void noteSvm(const Loader& /*loader*/, void* pointer, cl_context /*context*/, cl_svm_mem_flags /*flags*/, size_t bytes)
{
    withObjects([&](Objects& objects) { objects.allocations[std::bit_cast<uintptr_t>(pointer)] = {bytes, false}; });
}

void noteHostUsm(const Loader& /*loader*/, void* pointer, cl_context /*context*/, const void* /*options*/, size_t bytes)
{
    withObjects([&](Objects& objects) { objects.allocations[std::bit_cast<uintptr_t>(pointer)] = {bytes, true}; });
}

void noteDeviceUsm(const Loader& loader, void* pointer, cl_context context, cl_device_id /*device*/,
                   const void* options, size_t bytes)
{
    noteHostUsm(loader, pointer, context, options, bytes);
}

void noteFree(const Loader& /*loader*/, cl_context /*context*/, void* pointer)
{
    withObjects([&](Objects& objects) { objects.allocations.erase(std::bit_cast<uintptr_t>(pointer)); });
}

uint64_t hashOf(std::string_view text)
{
    return wire::stableHash(text);
}

void noteProgram(cl_program program, KnownProgram known)
{
    withObjects(
        [&](Objects& objects) { objects.programs[program] = std::make_shared<KnownProgram>(std::move(known)); });
}

template <class Change>
void changeProgram(cl_program program, Change change)
{
    withObjects([&](Objects& objects) {
        if (const auto found = objects.programs.find(program); found != objects.programs.end())
            change(*found->second);
    });
}

void noteSource(const Loader& /*loader*/, cl_program program, cl_context /*context*/, cl_uint count,
                const char** strings, const size_t* lengths)
{
    std::string source;
    // Some programs count a string's zero byte in its length.
    for (cl_uint i = 0; i < count; ++i)
        source.append(strings[i], strnlen(strings[i], lengths && lengths[i] ? lengths[i] : SIZE_MAX / 2));
    noteProgram(program, {.code = {.source = source}, .build = hashOf(source)});
}

void noteIl(const Loader& /*loader*/, cl_program program, cl_context /*context*/, const void* il, size_t bytes)
{
    const std::string code(static_cast<const char*>(il), bytes);
    noteProgram(program, {.code = {.il = code}, .build = hashOf(code)});
}

void noteBinary(const Loader& /*loader*/, cl_program program, cl_context /*context*/, cl_uint /*count*/,
                const cl_device_id* /*devices*/, const size_t* lengths, const unsigned char** binaries)
{
    noteProgram(program, {.build = hashOf({reinterpret_cast<const char*>(binaries[0]), lengths[0]})});
}

void noteBuiltIn(const Loader& /*loader*/, cl_program program)
{
    noteProgram(program, {.isBuiltIn = true});
}

void noteLinked(const Loader& /*loader*/, cl_program program)
{
    noteProgram(program, {.build = std::bit_cast<uint64_t>(program)});
}

void noteConstant(const Loader& /*loader*/, cl_int /*result*/, cl_program program, cl_uint id, size_t bytes,
                  const void* value)
{
    changeProgram(program, [&](KnownProgram& known) {
        known.code.constants.push_back({id, {static_cast<const char*>(value), bytes}});
        known.build = mix(known.build, id + hashOf(known.code.constants.back().value));
    });
}

void noteBuild(const Loader& /*loader*/, cl_program program, cl_uint /*count*/, const cl_device_id* /*devices*/,
               const char* options)
{
    std::array<char, 4096> folder{};
    changeProgram(program, [&](KnownProgram& known) {
        known.code.options = options ? options : "";
        known.code.folder = getcwd(folder.data(), folder.size()) ? folder.data() : "";
        known.build = mix(known.build, hashOf(known.code.options));
    });
}

void noteMadeKernel(const Loader& loader, cl_kernel kernel)
{
    noteKernel(loader, kernel);
}

template <class Change>
void changeIfWanted(cl_kernel kernel, Change change)
{
    withObjects([&](Objects& objects) {
        if (const auto found = objects.wanted.find(kernel); found != objects.wanted.end())
            change(found->second);
    });
}

void noteClone(const Loader& loader, cl_kernel clone, cl_kernel original)
{
    noteKernel(loader, clone);
    withObjects([&](Objects& objects) {
        if (objects.wanted.contains(original))
            objects.wanted[clone] = objects.wanted[original];
    });
}

void noteArgument(const Loader& /*loader*/, cl_int /*result*/, cl_kernel kernel, cl_uint index, size_t bytes,
                  const void* value)
{
    changeIfWanted(kernel, [&](WantedKernel& wanted) {
        wanted.arguments[index] =
            value ? SetArgument{{static_cast<const char*>(value), bytes}} : SetArgument{.localBytes = bytes};
    });
}

void notePointer(const Loader& /*loader*/, cl_int /*result*/, cl_kernel kernel, cl_uint index, const void* pointer)
{
    changeIfWanted(kernel, [&](WantedKernel& wanted) {
        wanted.arguments[index] = {.value = archive::pack(std::bit_cast<uintptr_t>(pointer)), .isPointer = true};
    });
}

void noteExecInfo(const Loader& /*loader*/, cl_int /*result*/, cl_kernel kernel, cl_uint name, size_t bytes,
                  const void* value)
{
    const std::string_view setting(static_cast<const char*>(value), value ? bytes : 0);
    changeIfWanted(kernel, [&](WantedKernel& wanted) { wanted.settings[name] = reachOfSetting(name, setting); });
}

void noteRecordedLaunch(const Loader& /*loader*/, cl_int /*result*/, cl_command_buffer_khr /*buffer*/,
                        tracer::Word /*queue*/, tracer::Word /*properties*/, tracer::Word kernel)
{
    changeIfWanted(std::bit_cast<cl_kernel>(kernel), [](WantedKernel&) { board()->isInCommandBuffer = true; });
}

template <class... Wanted, class... Given>
void callWithFirst(void (*note)(const Loader&, Wanted...), const Loader& loader, Given... given)
{
    const tracer::KeepErrno keep;
    [&]<size_t... At>(std::index_sequence<At...>)
    {
        note(loader, std::get<At>(std::tuple(given...))...);
    }
    (std::index_sequence_for<Wanted...>());
}

/// Notes a call that succeeded.
template <auto Note>
struct After {
    static auto run(const Loader& loader, auto real, auto... args)
    {
        const auto result = real(args...);
        if (std::is_pointer_v<decltype(result)> == static_cast<bool>(result))
            callWithFirst(Note, loader, result, args...);
        return result;
    }
};

template <auto Note>
struct Before {
    static auto run(const Loader& loader, auto real, auto... args)
    {
        callWithFirst(Note, loader, args...);
        return real(args...);
    }
};

using MakesMemory = After<noteHandle<KnownHandle::Kind::Memory>>;

struct MakesKernels {
    static cl_int run(const Loader& loader, auto real, cl_program program, cl_uint capacity, cl_kernel* kernels,
                      cl_uint* countOut)
    {
        cl_uint ownCount = 0;
        cl_uint* count = countOut || !kernels ? countOut : &ownCount;
        const cl_int result = real(program, capacity, kernels, count);
        for (cl_uint i = 0; result == CL_SUCCESS && kernels && i < std::min(*count, capacity); ++i)
            noteKernel(loader, kernels[i]);
        return result;
    }
};

struct LookUp {
    static void* run(const Loader& loader, auto real, auto... args)
    {
        void* address = real(args...);
        const char* name = address ? std::get<const char*>(std::tuple(args...)) : "";
        return tracer::wrapperFor(tracer::functionNamed(name), address, loader);
    }
};

struct Launches {
    static cl_int run(const Loader& loader, auto real, cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                      const size_t* origin, const size_t* global, const size_t* group, cl_uint waitCount,
                      const cl_event* waits, cl_event* event)
    {
        const auto copy = [&](const size_t* sizes) {
            return sizes && dimensions <= 3 ? WorkSize(sizes, sizes + dimensions) : WorkSize();
        };
        return launch(loader, {queue, kernel, copy(origin), copy(global), copy(group), waitCount, waits},
                      [&] { return real(queue, kernel, dimensions, origin, global, group, waitCount, waits, event); });
    }

    static cl_int run(const Loader& loader, auto real, cl_command_queue queue, cl_kernel kernel, cl_uint waitCount,
                      const cl_event* waits, cl_event* event)
    {
        return launch(loader, {queue, kernel, {}, {1}, {1}, waitCount, waits},
                      [&] { return real(queue, kernel, waitCount, waits, event); });
    }
};

template <Function F>
struct HookOf;
template <Function F>
constexpr bool kIsHooked = false;

#define HOOK(name, hook)                                                                                               \
    template <>                                                                                                        \
    struct HookOf<Function::name> : hook {                                                                             \
    };                                                                                                                 \
    template <>                                                                                                        \
    constexpr bool kIsHooked<Function::name> = true;
#include "collector/inject/lab/capture/hooks.def"

} // namespace
} // namespace gapline::capture

namespace gapline::tracer {
namespace {

template <Function F, class Pointer = PointerTo<F>>
struct Wrapper;

template <Function F, class R, class... Args>
struct Wrapper<F, R (*)(Args...)> {
    /// The function below the hook that this thread is in.
    static inline constinit thread_local void* forwardedTo = nullptr;

    static R enter(Args... args, void* real, [[maybe_unused]] const Loader& loader, Entry /*entry*/)
    {
        const auto function = reinterpret_cast<R (*)(Args...)>(real);
        if constexpr (capture::kIsHooked<F>) {
            // Not for the same call at a second way in, such as the layer behind the exported entry point.
            if (capture::board() && (!forwardedTo || forwardedTo == real)) {
                const auto restore = [outer = std::exchange(forwardedTo, real)](void*) { forwardedTo = outer; };
                const std::unique_ptr<void, decltype(restore)> atReturn(real, restore);
                return capture::HookOf<F>::run(loader, function, args...);
            }
        }
        return function(args...);
    }
};

} // namespace
} // namespace gapline::tracer

#include "collector/inject/tracer/entry_points.inc"
