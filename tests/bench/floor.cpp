// The least that any tracer of these workloads must do: read the clock twice for each call, store 48 bytes, and keep an
// event for each command, whose stamps it reads after the next wait. It is preloaded, since not every loader has
// layers.

#include "collector/tracer/opencl.h"
#include "collector/wire/clock.h"

#include <array>
#include <dlfcn.h>
#include <vector>

namespace {

std::array<std::array<int64_t, 6>, 1 << 16> g_records;
volatile size_t g_count = 0;
std::vector<cl_event> g_events;

template <class Function, class... Args>
auto timed(Function* real, Args... args)
{
    const int64_t startNs = gapline::wire::nowNs();
    const auto result = real(args...);
    const size_t at = g_count;
    g_records[at % g_records.size()] = {startNs, gapline::wire::nowNs(), result, 1, 2, 3};
    g_count = at + 1;
    return result;
}

cl_int readStamps(cl_int result)
{
    for (cl_event event : g_events) {
        for (cl_uint i = 0; i < 4; ++i)
            clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_QUEUED + i, sizeof(cl_ulong), &g_records[0][i],
                                    nullptr);
        clReleaseEvent(event);
    }
    g_events.clear();
    return result;
}

} // namespace

#define REAL(name) static auto* const real = reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, #name))

GAPLINE_EXPORT cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                                     cl_command_queue_properties properties, cl_int* error)
{
    REAL(clCreateCommandQueue);
    return real(context, device, properties | CL_QUEUE_PROFILING_ENABLE, error);
}

GAPLINE_EXPORT cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value)
{
    REAL(clSetKernelArg);
    return timed(real, kernel, index, size, value);
}

GAPLINE_EXPORT cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                             const size_t* origin, const size_t* size, const size_t* group,
                                             cl_uint count, const cl_event* list, cl_event* /*event*/)
{
    REAL(clEnqueueNDRangeKernel);
    return timed(real, queue, kernel, dimensions, origin, size, group, count, list, &g_events.emplace_back());
}

GAPLINE_EXPORT cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                                           size_t size, const void* data, cl_uint count, const cl_event* list,
                                           cl_event* /*event*/)
{
    REAL(clEnqueueWriteBuffer);
    const cl_int result =
        timed(real, queue, buffer, blocking, offset, size, data, count, list, &g_events.emplace_back());
    return blocking ? readStamps(result) : result;
}

GAPLINE_EXPORT cl_int clFinish(cl_command_queue queue)
{
    REAL(clFinish);
    return readStamps(timed(real, queue));
}
