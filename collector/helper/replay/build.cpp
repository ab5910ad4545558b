#include "collector/helper/replay/build.h"

#include "collector/driver/kernel_queries.h"
#include "collector/driver/linked_api.h"
#include "collector/helper/replay/counters.h"

#include <array>
#include <filesystem>

namespace gapline::helper {
namespace {

cl_program programOf(const Device& device, const CapturedProgram& code)
{
    if (!code.source.empty())
        return device.createProgram(code.source);
    if (!code.il.empty()) {
        cl_program program = CREATED(clCreateProgramWithIL, device.context, code.il.data(), code.il.size());
        for (const CapturedProgram::Constant& constant : code.constants)
            CHECKED(clSetProgramSpecializationConstant, program, constant.id, constant.value.size(),
                    constant.value.data());
        return program;
    }
    const size_t size = code.binary.size();
    const auto* binary = reinterpret_cast<const unsigned char*>(code.binary.data());
    return CREATED(clCreateProgramWithBinary, device.context, 1, &device.id, &size, &binary, nullptr);
}

std::string binaryWithMetadata(const Device& device, cl_program program)
{
    if (!driverOf(LinkedApi(), device.id).hasMetadataInBinary)
        return {};
    std::string binary(infoFrom<size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES), '\0');
    char* start = binary.data();
    if (binary.empty() || clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof start, &start, nullptr) != CL_SUCCESS)
        return {};
    return binary;
}

std::vector<DeclaredArgument> declaredArgumentsOf(cl_kernel kernel)
{
    std::vector<DeclaredArgument> arguments;
    for (cl_uint i = 0; i < infoFrom<cl_uint>(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS); ++i) {
        const auto qualifiers =
            infoFrom<cl_kernel_arg_type_qualifier>(clGetKernelArgInfo, kernel, i, CL_KERNEL_ARG_TYPE_QUALIFIER);
        const auto access = infoFrom<cl_uint>(clGetKernelArgInfo, kernel, i, CL_KERNEL_ARG_ACCESS_QUALIFIER);
        arguments.push_back(
            {.name = textOf(clGetKernelArgInfo, kernel, i, CL_KERNEL_ARG_NAME),
             .type = textOf(clGetKernelArgInfo, kernel, i, CL_KERNEL_ARG_TYPE_NAME),
             .isReadOnly = (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0 || access == CL_KERNEL_ARG_ACCESS_READ_ONLY});
    }
    return arguments;
}

/// From the worst to the best.
enum class Likeness : uint8_t { None, SamePlatform, SameName, SameModel, SameDevice };

Likeness likenessOf(const Device& device, const CapturedLaunch& launch)
{
    const bool isSamePlatform = device.platformText(CL_PLATFORM_NAME) == launch.platform;
    if (device.text(CL_DEVICE_NAME) != launch.device)
        return isSamePlatform ? Likeness::SamePlatform : Likeness::None;
    if (!isSamePlatform)
        return Likeness::SameName;
    const bool isSameDevice = device.identity() == launch.identity;
    return isSameDevice ? Likeness::SameDevice : Likeness::SameModel;
}

} // namespace

Device openDeviceFor(const CapturedLaunch& launch)
{
    const std::vector<Device> devices = allDevices();
    if (devices.empty())
        throw Error("there is no OpenCL device; see gapline doctor");
    const Device best = std::ranges::max(devices, {}, [&](const Device& device) { return likenessOf(device, launch); });
    const bool isOnlyBinary = launch.program.source.empty() && launch.program.il.empty();
    if (isOnlyBinary && likenessOf(best, launch) == Likeness::None)
        throw Error("it holds only a binary for {}, and there is no such device here", launch.device);
    return best.opened(CL_QUEUE_PROFILING_ENABLE);
}

cl_kernel buildKernel(const Device& device, const CapturedProgram& code, const std::string& name)
{
    std::error_code gone;
    std::filesystem::current_path(code.folder, gone);
    // Neither changes the code. They tell the arguments' types and the registers.
    const std::string options = code.options + (code.source.empty() ? "" : " -cl-kernel-arg-info") +
                                (device.has("cl_nv_compiler_options") ? " -cl-nv-verbose" : "");
    cl_program program = programOf(device, code);
    try {
        device.build(program, options);
    } catch (const Error&) {
        // The files that it includes may be gone.
        if (!code.source.empty() && !code.binary.empty())
            return buildKernel(device, {.binary = code.binary, .options = code.options}, name);
        throw;
    }
    cl_kernel kernel = clCreateKernel(program, name.c_str(), nullptr);
    if (!kernel)
        throw Error("the code has no kernel named {}", name);
    return kernel;
}

ReplayedKernel describeKernel(const Device& device, cl_kernel kernel, size_t dimensions)
{
    using Sides = std::array<size_t, 3>;
    const auto number = [&](cl_kernel_work_group_info name) {
        return infoFrom<uint64_t>(clGetKernelWorkGroupInfo, kernel, device.id, name);
    };
    const auto largest = device.info<Sides>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
    const auto required =
        infoFrom<Sides>(clGetKernelWorkGroupInfo, kernel, device.id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    auto* const program = infoFrom<cl_program>(clGetKernelInfo, kernel, CL_KERNEL_PROGRAM);
    return {.device = device.text(CL_DEVICE_NAME),
            .identity = device.identity(),
            .platform = device.platformText(CL_PLATFORM_NAME),
            .platformVersion = device.platformText(CL_PLATFORM_VERSION),
            .driverVersion = device.text(CL_DRIVER_VERSION),
            .isCpu = device.isCpu(),
            .isGpu = (device.info<cl_device_type>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0,
            .missesReachMemory = CpuCounters::missesReachMemory(),
            .computeUnits = device.info<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS),
            .largestSides = {largest.begin(), largest.end()},
            .requiredGroup = {required.begin(), required.begin() + (required[0] > 0 ? dimensions : 0)},
            .largestGroup = number(CL_KERNEL_WORK_GROUP_SIZE),
            .preferredMultiple = number(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE),
            .answers = askAboutKernel(LinkedApi(), kernel, device.id),
            .buildLog = device.logOf(program),
            .binary = binaryWithMetadata(device, program),
            .arguments = declaredArgumentsOf(kernel)};
}

} // namespace gapline::helper
