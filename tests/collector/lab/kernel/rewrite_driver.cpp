#include "tests/collector/lab/kernel/rewrite_driver.h"

#include "collector/inject/core/opencl.h"
#include "model/base/error.h"

#include <dlfcn.h>
#include <map>

namespace gapline::test {
namespace {

/// The suite is not linked with OpenCL, since its other tests leave the driver to child processes.
void* loaderFunction(const char* name)
{
    static void* const kLoader = dlopen(GAPLINE_OPENCL_LIBRARY, RTLD_NOW);
    void* function = kLoader ? dlsym(kLoader, name) : nullptr;
    if (!function)
        throw Error("{} is not in {}", name, GAPLINE_OPENCL_LIBRARY);
    return function;
}

#define LOADED(function) reinterpret_cast<decltype(&function)>(loaderFunction(#function))

void requireSuccess(cl_int result, const char* step)
{
    if (result != CL_SUCCESS)
        throw Error("the driver returned {} for {}", result, step);
}

/// It lasts as long as the process.
struct OpenedDevice {
    cl_platform_id platform = nullptr;
    cl_device_id id = nullptr;
    cl_context context = nullptr;
    cl_command_queue queue = nullptr;
    cl_mem memory = nullptr;
    std::map<size_t, cl_mem> parts; ///< By their first planes.

    OpenedDevice()
    {
        // PoCL would compile each kernel again for each shape of a launch, which takes most of the time.
        setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 0);
        cl_int result = CL_SUCCESS;
        requireSuccess(LOADED(clGetPlatformIDs)(1, &platform, nullptr), "a platform");
        requireSuccess(LOADED(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &id, nullptr), "a device");
        context = LOADED(clCreateContext)(nullptr, 1, &id, nullptr, nullptr, &result);
        requireSuccess(result, "a context");
        queue = LOADED(clCreateCommandQueue)(context, id, 0, &result);
        requireSuccess(result, "a queue");
        memory = LOADED(clCreateBuffer)(context, 0, kGeneratedElements * sizeof(uint32_t), nullptr, &result);
        requireSuccess(result, "a buffer");
    }

    cl_mem partAt(size_t plane)
    {
        cl_mem& part = parts[plane];
        if (!part) {
            constexpr size_t kPlaneBytes = kPlaneElements * sizeof(uint32_t);
            const cl_buffer_region region{plane * kPlaneBytes, kPlanesOfBuffer * kPlaneBytes};
            cl_int result = CL_SUCCESS;
            part = LOADED(clCreateSubBuffer)(memory, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &result);
            requireSuccess(result, "a sub-buffer");
        }
        return part;
    }
};

OpenedDevice& openedDevice()
{
    static OpenedDevice device;
    return device;
}

} // namespace

struct BuiltProgram::Handles {
    cl_program program = nullptr;
    std::map<std::string, cl_kernel> kernels;

    ~Handles()
    {
        for (const auto& [name, kernel] : kernels)
            LOADED(clReleaseKernel)(kernel);
        if (program)
            LOADED(clReleaseProgram)(program);
    }
};

BuiltProgram::BuiltProgram(const std::string& source, const std::string& options)
    : m_handles(std::make_unique<Handles>())
{
    const OpenedDevice& device = openedDevice();
    const char* text = source.c_str();
    cl_int result = CL_SUCCESS;
    cl_program program = LOADED(clCreateProgramWithSource)(device.context, 1, &text, nullptr, &result);
    requireSuccess(result, "a program");
    m_handles->program = program;
    if (LOADED(clBuildProgram)(program, 1, &device.id, options.c_str(), nullptr, nullptr) != CL_SUCCESS) {
        std::vector<char> log(1 << 16);
        LOADED(clGetProgramBuildInfo)(program, device.id, CL_PROGRAM_BUILD_LOG, log.size() - 1, log.data(), nullptr);
        throw Error("the build failed: {}\n{}", log.data(), source);
    }
    for (const char* name : {"k", "second"}) {
        cl_kernel kernel = LOADED(clCreateKernel)(program, name, &result);
        requireSuccess(result, "a kernel");
        m_handles->kernels[name] = kernel;
    }
}

BuiltProgram::~BuiltProgram() = default;

std::vector<uint32_t> BuiltProgram::run(const char* name, const GeneratedLaunch& launch,
                                        std::vector<uint32_t> memory) const
{
    OpenedDevice& device = openedDevice();
    cl_kernel kernel = m_handles->kernels.at(name);
    cl_uint number = 0;
    for (const size_t plane : launch.firstPlanes) {
        cl_mem part = device.partAt(plane);
        requireSuccess(LOADED(clSetKernelArg)(kernel, number++, sizeof(cl_mem), &part), "an argument");
    }
    for (const int32_t& scalar : launch.scalars)
        requireSuccess(LOADED(clSetKernelArg)(kernel, number++, sizeof scalar, &scalar), "an argument");

    const std::vector<size_t> origin(launch.origin.begin(), launch.origin.end());
    const std::vector<size_t> global(launch.global.begin(), launch.global.end());
    const std::vector<size_t> group(launch.group.begin(), launch.group.end());
    const size_t bytes = memory.size() * sizeof(uint32_t);
    const auto copyWith = [&](auto enqueue) {
        requireSuccess(enqueue(device.queue, device.memory, CL_TRUE, 0, bytes, memory.data(), 0, nullptr, nullptr),
                       "a copy");
    };
    copyWith(LOADED(clEnqueueWriteBuffer));
    requireSuccess(LOADED(clEnqueueNDRangeKernel)(device.queue, kernel, static_cast<cl_uint>(global.size()),
                                                  origin.data(), global.data(), group.empty() ? nullptr : group.data(),
                                                  0, nullptr, nullptr),
                   "a launch");
    copyWith(LOADED(clEnqueueReadBuffer));
    return memory;
}

#undef LOADED

} // namespace gapline::test
