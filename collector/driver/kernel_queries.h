#pragma once

#include "collector/driver/info.h"
#include "collector/wire/kernel_answers.h"

namespace gapline {

/// The vector registers that a kernel uses, from ROCm's clGetKernelInfoAMD (opencl/amdocl/cl_kernel_info_amd.h).
template <class Api>
uint64_t amdRegistersOf(const Api& api, cl_kernel kernel, cl_device_id device)
{
    constexpr cl_uint kUsedVectorRegisters = 13;
    using GetInfo = cl_int (*)(cl_kernel, cl_device_id, cl_uint, size_t, void*, size_t*);
    auto* const platform = infoFrom<cl_platform_id>(api.getDeviceInfo, device, CL_DEVICE_PLATFORM);
    const auto getInfo = reinterpret_cast<GetInfo>(api.getExtensionFunction(platform, "clGetKernelInfoAMD"));
    return getInfo ? infoFrom<size_t>(getInfo, kernel, device, kUsedVectorRegisters) : 0;
}

/// Asks only what the driver is known to take: a query that fails could reach the error callback of a program's
/// context.
template <class Api>
wire::KernelAnswers askAboutKernel(const Api& api, cl_kernel kernel, cl_device_id device)
{
    const Driver& driver = driverOf(api, device);
    const auto bytes = [&](cl_kernel_work_group_info name) {
        return infoFrom<cl_ulong>(api.getWorkGroupInfo, kernel, device, name);
    };
    wire::KernelAnswers answers{.localBytes = bytes(CL_KERNEL_LOCAL_MEM_SIZE),
                                .privateBytes = bytes(CL_KERNEL_PRIVATE_MEM_SIZE)};
    if (driver.hasSpillQuery && hasExtension(api, device, "cl_intel_required_subgroup_size"))
        answers.spillBytes = bytes(CL_KERNEL_SPILL_MEM_SIZE_INTEL);
    if (driver.tellsMemoryOfThread) {
        // The preferred multiple will not do: it is twice as large where execution units work in pairs.
        const size_t anyGroup = 1;
        answers.threadItems = infoFrom<size_t>(api.getSubGroupInfo, kernel, device,
                                               CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, sizeof anyGroup, &anyGroup);
    }
    if (driver.registers == Driver::Registers::InAmdQuery)
        answers.registers = amdRegistersOf(api, kernel, device);
    if (driver.registers == Driver::Registers::InIntelQuery) {
        // From compute-runtime's cl_ext_private.h. Releases before 2024 refuse it, without calling back.
        constexpr cl_kernel_work_group_info kRegisterCountIntel = 0x425B;
        answers.registers = infoFrom<cl_uint>(api.getWorkGroupInfo, kernel, device, kRegisterCountIntel);
    }
    return answers;
}

} // namespace gapline
