// The least that any tracer of these workloads must do: read the clock twice for each call, store 48 bytes, and keep an
// event for each command, whose stamps it reads after the next wait. It is preloaded, since not every loader has
// layers. It serves programs that call OpenCL from one thread. With GAPLINE_FLOOR_CALLS set, it times no command.
#include "collector/inject/core/opencl.h"
#include "collector/wire/clock.h"

#include <array>
#include <cstdlib>
#include <dlfcn.h>
#include <vector>

namespace {

using gapline::inject::Word;
/// OpenCL's arguments are all integers or pointers, and no function here has more.
using Arguments = std::array<Word, 9>;
using Real = Word (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word);

std::array<std::array<int64_t, 6>, 1 << 16> g_records;
volatile size_t g_count = 0;
std::vector<cl_event> g_events;
const Word g_profiling = getenv("GAPLINE_FLOOR_CALLS") ? 0 : CL_QUEUE_PROFILING_ENABLE;

template <class Pointer>
Pointer find(const char* name)
{
    return reinterpret_cast<Pointer>(dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), name));
}

Word timed(Real real, const Arguments& arguments)
{
    const int64_t startNs = gapline::wire::nowNs();
    const Word result = std::apply(real, arguments);
    const size_t at = g_count;
    g_records[at % g_records.size()] = {startNs, gapline::wire::nowNs(), static_cast<int64_t>(result), 1, 2, 3};
    g_count = at + 1;
    return result;
}

Word wait(Word result, bool isOver = true)
{
    static const auto ask = find<decltype(&clGetEventProfilingInfo)>("clGetEventProfilingInfo");
    static const auto release = find<decltype(&clReleaseEvent)>("clReleaseEvent");
    if (!isOver)
        return result;
    for (cl_event event : g_events) {
        for (cl_uint i = 0; i < 4; ++i)
            ask(event, CL_PROFILING_COMMAND_QUEUED + i, sizeof(cl_ulong), &g_records[0][i], nullptr);
        release(event);
    }
    g_events.clear();
    return result;
}

Word enqueue(Real real, Arguments arguments, size_t eventAt)
{
    static const auto retain = find<decltype(&clRetainEvent)>("clRetainEvent");
    if (!g_profiling)
        return timed(real, arguments);
    auto* wanted = reinterpret_cast<cl_event*>(arguments[eventAt]); // NOLINT(performance-no-int-to-ptr)
    arguments[eventAt] = reinterpret_cast<Word>(&g_events.emplace_back());
    const Word result = timed(real, arguments);
    if (wanted)
        retain(*wanted = g_events.back());
    return result;
}

Word transfer(Real real, const Arguments& arguments)
{
    return wait(enqueue(real, arguments, 8), static_cast<cl_bool>(arguments[2]));
}

} // namespace

#define WRAP(name, result)                                                                                             \
    GAPLINE_EXPORT Word name##Wrapper(Word, Word, Word, Word, Word, Word, Word, Word, Word) __asm__(#name);            \
    Word name##Wrapper(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i)                         \
    {                                                                                                                  \
        static const auto real = find<Real>(#name);                                                                    \
        const Arguments all{a, b, c, d, e, f, g, h, i};                                                                \
        return result;                                                                                                 \
    }

WRAP(clCreateCommandQueue, timed(real, {all[0], all[1], all[2] | g_profiling, all[3]}))
WRAP(clSetKernelArg, timed(real, all))
WRAP(clRetainCommandQueue, timed(real, all))
WRAP(clReleaseCommandQueue, timed(real, all))
WRAP(clReleaseEvent, timed(real, all))
WRAP(clFinish, wait(timed(real, all)))
WRAP(clEnqueueNDRangeKernel, enqueue(real, all, 8))
WRAP(clEnqueueCopyBuffer, enqueue(real, all, 8))
WRAP(clEnqueueMarkerWithWaitList, enqueue(real, all, 3))
WRAP(clEnqueueBarrierWithWaitList, enqueue(real, all, 3))
WRAP(clEnqueueReadBuffer, transfer(real, all))
WRAP(clEnqueueWriteBuffer, transfer(real, all))
