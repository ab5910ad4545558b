#pragma once

// The policies named in model/base/functions.def. Each one's `run` calls the driver and publishes the call.

#include "collector/inject/core/dispatcher.h"
#include "collector/inject/tracer/arguments.h"
#include "collector/inject/tracer/commands.h"
#include "collector/inject/tracer/devices.h"
#include "collector/inject/tracer/objects.h"
#include "collector/inject/tracer/programs.h"
#include "collector/inject/tracer/sweeper.h"
#include "collector/inject/tracer/waits.h"

namespace gapline::inject::tracer {

enum class Stacks {
    Always,
    Routine, ///< Always at first, and sampled once a thread has made many such calls.
    Sampled,
    Never,
};

/// Name, time, result, stack and the object that the call acts on.
struct Plain {
    static constexpr Stacks kStacks = Stacks::Always;
    static constexpr wire::CallClass kClass = wire::CallClass::Other;
    static constexpr bool kIsQuick = false;
    /// Whether it is worth a second, inlined copy of its code.
    static constexpr bool kIsFrequent = false;

    template <class R, class... Args>
    static R run(Call& call, R (*real)(Args...), Args... args)
    {
        const R result = call.invoke(real, args...);
        call.publish();
        return result;
    }
};

struct Query : Plain {
    static constexpr Stacks kStacks = Stacks::Sampled;
};

/// Leaves it all to a function with the call, the driver's function and the arguments.
template <auto Run>
struct Custom : Plain {
    static auto run(Call& call, auto real, auto... args) { return Run(call, real, args...); }
};

template <auto Run>
struct CustomQuery : Custom<Run> {
    static constexpr Stacks kStacks = Stacks::Sampled;
};

/// After success, hands the result and the leading arguments to a note.
template <auto Note>
struct Noted : Plain {
    template <class R, class... Args>
    static R run(Call& call, R (*real)(Args...), Args... args)
    {
        const R result = call.invoke(real, args...);
        if (call.succeeded() && (!std::is_pointer_v<R> || result != R{}))
            callWithLeading(Note, call, result, args...);
        call.publish();
        return result;
    }
};

template <auto Note>
struct SetArgument : Noted<Note> {
    static constexpr Stacks kStacks = Stacks::Never;
    static constexpr wire::CallClass kClass = wire::CallClass::Argument;
    static constexpr bool kIsQuick = true;
};

struct SetValueArgument : SetArgument<nullptr> {
    static constexpr bool kIsFrequent = true;

    static cl_int run(Call& call, auto real, auto... args) { return setArgument(call, real, args...); }
};

inline void noteRetain(Call& call)
{
    if (call.subject)
        call.subject->references.add(1);
}

struct Retain : Noted<noteRetain> {
    static constexpr bool kIsQuick = true;
    static constexpr bool kIsFrequent = true;
};

/// C++ bindings retain and release a queue or a context each time that they pass it by value.
struct RetainOwner : Retain {
    static constexpr Stacks kStacks = Stacks::Routine;
};

inline constinit std::atomic<bool> g_hasDestructors{false};

inline void noteDestructor(Call& /*call*/)
{
    g_hasDestructors.store(true, std::memory_order_relaxed);
}

/// Counts the reference down first: once the driver has freed the handle, another thread may be given its address.
struct Release : Plain {
    static constexpr bool kIsQuick = true;
    static constexpr bool kIsFrequent = true;

    static cl_int run(Call& call, auto real, auto... args)
    {
        const bool last = dropReference(call.subject);
        if constexpr (std::is_void_v<decltype(real(args...))>)
            call.invoke(real, args...);
        else if (call.invoke(real, args...) != CL_SUCCESS)
            noteRetain(call);
        if (last && call.succeeded())
            emit(wire::FreedRecord{call.record.object});
        call.publish();
        if (last && g_hasDestructors.load(std::memory_order_relaxed))
            hurrySweeper();
        return call.record.error;
    }
};

/// The tracer's events would keep a queue or a context alive, so it lets go of the finished ones. Some drivers wait
/// for the queue here.
struct ReleaseOwner : Release {
    static constexpr Stacks kStacks = Stacks::Routine;

    static cl_int run(Call& call, auto real, auto handle)
    {
        if (!call.subject || call.subject->references.get() != 1)
            return Release::run(call, real, handle);
        Queue* queue = knownQueue(call.subject);
        if (const int64_t startNs = wire::nowNs(); sweepNow(queue))
            emitTracerSpan(wire::TracerWork::ReadStamps, startNs);
        call.announce();
        const cl_int result = Release::run(call, real, handle);
        if (sweepNow(queue))
            call.chargeTracer(wire::TracerWork::ReadStamps);
        return result;
    }
};

/// The program need not ask how many parts there are, and the rest of its array is then not written.
struct PartitionDevice : Plain {
    static cl_int run(Call& call, auto real, cl_device_id whole, auto properties, cl_uint room, cl_device_id* parts,
                      cl_uint* countOut)
    {
        cl_uint ownCount = 0;
        cl_uint* count = countOut ? countOut : &ownCount;
        const cl_int result = call.invoke(real, whole, properties, room, parts, count);
        if (call.succeeded() && parts)
            noteSubDevices({parts, std::min(room, *count)});
        call.publish();
        return result;
    }
};

struct FreePointer : Plain {
    static cl_int run(Call& call, auto real, cl_context context, void* pointer)
    {
        call.subject = findHandle(pointer);
        call.record.object = idOf(call.subject);
        return Release::run(call, real, context, pointer);
    }
};

struct BlockingFreePointer : Plain {
    static cl_int run(Call& call, auto real, cl_context context, void* pointer)
    {
        call.announce();
        const cl_int result = FreePointer::run(call, real, context, pointer);
        if (sweepNow())
            call.chargeTracer(wire::TracerWork::ReadStamps);
        return result;
    }
};

/// Builds, compiles and links: each has a program or a context, a device list and then its options.
struct Build : Plain {
    static auto run(Call& call, auto real, auto first, cl_uint deviceCount, const cl_device_id* devices,
                    const char* options, auto... rest)
    {
        call.announce();
        const auto result = call.invoke(real, first, deviceCount, devices, options, rest...);
        const bool hasCallback = std::get<void(CL_CALLBACK*)(cl_program, void*)>(std::tuple(rest...));
        if (call.succeeded())
            emitInputs(lastOf<cl_uint>(rest...), lastOf<const cl_program*>(rest...), lastOf<const char**>(rest...));
        if constexpr (std::is_same_v<decltype(first), cl_program>) {
            noteBuild(call, first, options, hasCallback);
        } else if (result) {
            noteProgram(call, result);
            noteBuild(call, result, options, hasCallback);
        }
        call.publish();
        return result;
    }
};

/// Hands out a wrapper for an extension function that the tracer knows, and any other pointer untouched.
struct LookUp : Plain {
    static void* run(Call& call, auto real, auto... args)
    {
        void* address = call.invoke(real, args...);
        const char* name = address ? std::get<const char*>(std::tuple(args...)) : "";
        void* wrapper = wrapperFor(functionNamed(name), address, call.loader());
        emit(wire::LookUpRecord{address && wrapper == address}, 0, std::string_view(name));
        call.publish();
        return wrapper;
    }
};

/// Any enqueue whose arguments end in a wait list and an event, and for a map in an error code.
template <auto Describe = describeNothing, auto Prepare = describeNothing>
struct Enqueue : Plain {
    static constexpr wire::CallClass kClass = wire::CallClass::Enqueue;
    static constexpr bool kIsQuick = true;

    template <CommandType Type, class R, class First, class... Rest>
    static R run(Call& call, R (*real)(First, Rest...), First first, Rest... rest)
    {
        constexpr cl_command_type kCode = codeOf(Type);
        constexpr size_t kEventAt = sizeof...(Rest) - (std::is_pointer_v<R> ? 1 : 0);
        constexpr bool kFirstIsQueue = std::is_same_v<First, cl_command_queue>;
        std::tuple<First, Rest...> args{first, rest...};
        const bool blocking = isBlocking<Type>(rest...);

        Queue* known = nullptr;
        if constexpr (kFirstIsQueue)
            known = knownQueue(call.subject);
        else
            known = queueOfCommandBuffer(std::get<2>(args));
        Command command(call, known, kCode, blocking, std::get<kEventAt>(args), known ? shapeOf(rest...) : Shape());
        callWithLeading(Prepare, command, rest...);
        std::get<kEventAt>(args) = command.eventPointer();
        // The end of the call bounds the command's QUEUED, so it must not be early.
        if (command.eventPointer())
            call.useTrueClock();
        const R result = std::apply([&](auto... values) { return call.invoke(real, values...); }, args);

        cl_command_queue queue = nullptr;
        if constexpr (kFirstIsQueue)
            queue = first;
        else if (call.succeeded() && first > 0)
            queue = *std::get<1>(args);
        const void* mapped = nullptr;
        if constexpr (std::is_pointer_v<R>)
            mapped = result;
        if (command.accept(queue, mapped)) {
            callWithLeading(Describe, command, rest...);
            command.waitFor(std::get<kEventAt - 2>(args), std::get<kEventAt - 1>(args));
        }
        command.publish();
        return result;
    }
};

using ReadBuffer = Enqueue<describeRead, prepareRead>;
using ReadImage = Enqueue<describeReadImage, prepareReadImage>;
using ReadRect = Enqueue<describeReadRect, prepareReadRect>;

struct Launch : Enqueue<describeLaunch> {
    static constexpr bool kIsFrequent = true;
};

} // namespace gapline::inject::tracer
