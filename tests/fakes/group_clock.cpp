// A scripted clock for the tuner, preloaded in front of a real driver. Kernels really run, but in gapline-helper their
// timestamps follow from their shape alone: 10 ns for each work-group, and 1 µs for each item of one. The driver's
// choice counts as work-groups of 8. A launch of one item, as the probe makes, keeps its true times.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <cerrno>
#include <cstring>
#include <dlfcn.h>

namespace {

cl_ulong g_lastLaunchNs = 0; ///< Zero if its times are true.

} // namespace

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* origin,
                              const size_t* global, const size_t* group, cl_uint waitCount, const cl_event* waits,
                              cl_event* event)
{
    const size_t groupItems = group ? group[0] : 8;
    const bool isScripted = global[0] > 1 && strcmp(program_invocation_short_name, "gapline-helper") == 0;
    g_lastLaunchNs = isScripted ? 10 * global[0] / groupItems + 1000 * groupItems : 0;
    const auto next = reinterpret_cast<decltype(&clEnqueueNDRangeKernel)>(dlsym(RTLD_NEXT, "clEnqueueNDRangeKernel"));
    return next(queue, kernel, dimensions, origin, global, group, waitCount, waits, event);
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t capacity, void* value, size_t* sizeOut)
{
    if (g_lastLaunchNs != 0) {
        *static_cast<cl_ulong*>(value) = name == CL_PROFILING_COMMAND_END ? g_lastLaunchNs : 0;
        return CL_SUCCESS;
    }
    const auto next = reinterpret_cast<decltype(&clGetEventProfilingInfo)>(dlsym(RTLD_NEXT, "clGetEventProfilingInfo"));
    return next(event, name, capacity, value, sizeOut);
}
