// A scripted clock for the tuner, preloaded in front of a real driver. Kernels really run, but in gapline-helper their
// timestamps follow from their shape alone: 10 ns for each work-group, and 1 µs for each item of one. The driver's
// choice counts as work-groups of 8. A launch of one item, as the probe makes, keeps its true times. A program whose
// source has the text in GAPLINE_COSTLY takes four times as long. With GAPLINE_AS_GPU, the helper takes the device for
// a GPU with sub-groups of 32. With GAPLINE_CACHED, the costly program has an empty build log unless the cache is
// off, as on NVIDIA.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <string>

namespace {

cl_ulong g_lastLaunchNs = 0; ///< Zero if its times are true.

bool isHelper()
{
    return strcmp(program_invocation_short_name, "gapline-helper") == 0;
}

bool posesAsGpu()
{
    return isHelper() && getenv("GAPLINE_AS_GPU") != nullptr;
}

bool isCostly(cl_program program)
{
    const char* costly = getenv("GAPLINE_COSTLY");
    if (!costly)
        return false;
    const auto ofProgram = reinterpret_cast<decltype(&clGetProgramInfo)>(dlsym(RTLD_NEXT, "clGetProgramInfo"));
    std::string source(size_t{1} << 16, '\0');
    ofProgram(program, CL_PROGRAM_SOURCE, source.size(), source.data(), nullptr);
    return source.find(costly) != std::string::npos;
}

bool isCostly(cl_kernel kernel)
{
    const auto ofKernel = reinterpret_cast<decltype(&clGetKernelInfo)>(dlsym(RTLD_NEXT, "clGetKernelInfo"));
    cl_program program = nullptr;
    ofKernel(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, nullptr);
    return isCostly(program);
}

} // namespace

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* origin,
                              const size_t* global, const size_t* group, cl_uint waitCount, const cl_event* waits,
                              cl_event* event)
{
    const size_t groupItems = group ? group[0] : 8;
    const bool isScripted = global[0] > 1 && isHelper();
    g_lastLaunchNs = isScripted ? 10 * global[0] / groupItems + 1000 * groupItems : 0;
    if (isScripted && isCostly(kernel))
        g_lastLaunchNs *= 4;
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

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t capacity, void* value, size_t* sizeOut)
{
    const auto next = reinterpret_cast<decltype(&clGetDeviceInfo)>(dlsym(RTLD_NEXT, "clGetDeviceInfo"));
    const cl_int result = next(device, name, capacity, value, sizeOut);
    if (name == CL_DEVICE_TYPE && value && posesAsGpu())
        *static_cast<cl_device_type*>(value) = CL_DEVICE_TYPE_GPU;
    return result;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name, size_t capacity,
                                void* value, size_t* sizeOut)
{
    const auto next =
        reinterpret_cast<decltype(&clGetKernelWorkGroupInfo)>(dlsym(RTLD_NEXT, "clGetKernelWorkGroupInfo"));
    const cl_int result = next(kernel, device, name, capacity, value, sizeOut);
    if (name == CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE && value && posesAsGpu())
        *static_cast<size_t*>(value) = 32;
    return result;
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name, size_t capacity,
                             void* value, size_t* sizeOut)
{
    const auto next = reinterpret_cast<decltype(&clGetProgramBuildInfo)>(dlsym(RTLD_NEXT, "clGetProgramBuildInfo"));
    const cl_int result = next(program, device, name, capacity, value, sizeOut);
    const bool hasCache = getenv("GAPLINE_CACHED") != nullptr && getenv("CUDA_CACHE_DISABLE") == nullptr;
    if (name == CL_PROGRAM_BUILD_LOG && value && hasCache && isCostly(program))
        memset(value, 0, capacity);
    return result;
}
