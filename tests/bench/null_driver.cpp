// A loader and driver in one that does nothing, so that a benchmark sees only the tracer. It calls itself NVIDIA's, to
// be traced as that is. With GAPLINE_NULL_DIRTY set, an enqueue pushes the tracer's data out of the first-level cache,
// as a real driver's work does.
#include "collector/inject/core/opencl.h"
#include "collector/wire/clock.h"

#include <array>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace {

using gapline::inject::Word;

/// Handles lie as far apart as a driver's objects do.
struct alignas(512) NullObject {
    int64_t createdNs = 0;
};

std::array<NullObject, 256> g_objects;
size_t g_objectCount = 0;
std::array<NullObject, 64> g_events;
size_t g_eventCount = 0;
std::array<volatile char, 64 << 10> g_workspace;
const bool g_isDirty = getenv("GAPLINE_NULL_DIRTY") != nullptr;

template <class T>
T* pointerIn(Word word)
{
    return reinterpret_cast<T*>(word); // NOLINT(performance-no-int-to-ptr)
}

Word create(Word errorOut)
{
    if (errorOut)
        *pointerIn<cl_int>(errorOut) = CL_SUCCESS;
    return reinterpret_cast<Word>(&g_objects.at(g_objectCount++));
}

Word enqueue(Word eventOut)
{
    for (size_t i = 0; g_isDirty && i < g_workspace.size(); i += 64)
        g_workspace[i] = 1;
    if (eventOut) {
        NullObject& event = g_events[g_eventCount++ % g_events.size()];
        event.createdNs = gapline::wire::nowNs();
        *pointerIn<void*>(eventOut) = &event;
    }
    return CL_SUCCESS;
}

Word answer(std::string_view bytes, Word capacity, Word valueOut, Word sizeOut)
{
    if (valueOut) {
        memset(pointerIn<void>(valueOut), 0, capacity);
        bytes.copy(pointerIn<char>(valueOut), capacity);
    }
    if (sizeOut)
        *pointerIn<size_t>(sizeOut) = bytes.size() + 1;
    return CL_SUCCESS;
}

std::string_view stampOf(Word event)
{
    return {pointerIn<char>(event), sizeof(int64_t)};
}

} // namespace

#define NULL_FUNCTION(name, result)                                                                                    \
    GAPLINE_EXPORT Word name##Null(Word, Word, Word, Word, Word, Word, Word, Word, Word) __asm__(#name);               \
    Word name##Null(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i)                            \
    {                                                                                                                  \
        [[maybe_unused]] const std::array all{a, b, c, d, e, f, g, h, i};                                              \
        return result;                                                                                                 \
    }

NULL_FUNCTION(clGetPlatformIDs, CL_SUCCESS)
NULL_FUNCTION(clGetPlatformInfo, answer("NVIDIA CUDA", all[2], all[3], all[4]))
NULL_FUNCTION(clGetDeviceInfo, answer("", all[2], all[3], all[4]))
NULL_FUNCTION(clGetEventInfo, answer("", all[2], all[3], all[4]))
NULL_FUNCTION(clGetEventProfilingInfo, answer(stampOf(all[0]), all[2], all[3], all[4]))
NULL_FUNCTION(clCreateContext, create(all[5]))
NULL_FUNCTION(clCreateCommandQueue, create(all[3]))
NULL_FUNCTION(clCreateBuffer, create(all[4]))
NULL_FUNCTION(clCreateKernel, create(all[2]))
NULL_FUNCTION(clSetCommandQueueProperty, CL_SUCCESS)
NULL_FUNCTION(clSetKernelArg, CL_SUCCESS)
NULL_FUNCTION(clRetainCommandQueue, CL_SUCCESS)
NULL_FUNCTION(clReleaseCommandQueue, CL_SUCCESS)
NULL_FUNCTION(clRetainEvent, CL_SUCCESS)
NULL_FUNCTION(clReleaseEvent, CL_SUCCESS)
NULL_FUNCTION(clFinish, CL_SUCCESS)
NULL_FUNCTION(clEnqueueNDRangeKernel, enqueue(all[8]))
NULL_FUNCTION(clEnqueueMarkerWithWaitList, enqueue(all[3]))
NULL_FUNCTION(clEnqueueBarrierWithWaitList, enqueue(all[3]))
