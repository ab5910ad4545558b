#include "collector/helper/opencl.h"

#include "collector/driver/device_identity.h"
#include "collector/driver/linked_api.h"

namespace gapline::helper {
namespace {

/// Empty if the driver refuses, as a platform without devices does.
template <class Handle, class Get, class... Args>
std::vector<Handle> listOf(Get get, Args... args)
{
    cl_uint count = 0;
    get(args..., 0, nullptr, &count);
    std::vector<Handle> handles(count);
    if (count == 0 || get(args..., count, handles.data(), nullptr) != CL_SUCCESS)
        return {};
    return handles;
}

} // namespace

Event::~Event()
{
    if (handle)
        clReleaseEvent(handle);
}

std::optional<int64_t> Event::runNs() const
{
    cl_ulong start = 0;
    cl_ulong end = 0;
    if (clGetEventProfilingInfo(handle, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr) != CL_SUCCESS ||
        clGetEventProfilingInfo(handle, CL_PROFILING_COMMAND_START, sizeof start, &start, nullptr) != CL_SUCCESS)
        return std::nullopt;
    return static_cast<int64_t>(end - start);
}

bool Device::has(const char* extension) const
{
    return hasExtension(LinkedApi(), id, extension);
}

std::string Device::identity() const
{
    return identityOf(LinkedApi(), id).data();
}

Device Device::opened(cl_command_queue_properties properties) const
{
    cl_context own = CREATED(clCreateContext, nullptr, 1, &id, nullptr, nullptr);
    return {platform, id, own, CREATED(clCreateCommandQueue, own, id, properties)};
}

cl_program Device::createProgram(const std::string& source) const
{
    const char* start = source.c_str();
    return CREATED(clCreateProgramWithSource, context, 1, &start, nullptr);
}

void Device::build(cl_program program, const std::string& options) const
{
    if (const cl_int result = clBuildProgram(program, 1, &id, options.c_str(), nullptr, nullptr))
        throw Error("the build failed with {}:\n{}", errorName(result), logOf(program));
}

std::string Device::logOf(cl_program program) const
{
    return textOf(clGetProgramBuildInfo, program, id, CL_PROGRAM_BUILD_LOG);
}

std::vector<cl_platform_id> allPlatforms()
{
    return listOf<cl_platform_id>(clGetPlatformIDs);
}

std::vector<Device> devicesOf(cl_platform_id platform)
{
    std::vector<Device> devices;
    for (cl_device_id id : listOf<cl_device_id>(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL))
        devices.push_back({platform, id});
    return devices;
}

std::vector<Device> allDevices()
{
    std::vector<Device> all;
    for (cl_platform_id platform : allPlatforms())
        std::ranges::copy(devicesOf(platform), std::back_inserter(all));
    return all;
}

} // namespace gapline::helper
