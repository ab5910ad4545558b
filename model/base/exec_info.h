#pragma once

#include <cstdint>
#include <string_view>

namespace gapline {

/// What a setting of clSetKernelExecInfo lets a kernel use, beyond its arguments.
enum class ExecReach : uint8_t {
    Nothing,        ///< It is a hint for the scheduler, or a switch that is off.
    ListedPointers, ///< The allocations that its value lists.
    AllAllocations, ///< Any SVM or USM allocation. DPC++ allows that for every kernel, whether or not there is one.
    Anything,
};

/// The names are numbers, since older headers lack most of them.
constexpr ExecReach reachOfSetting(uint32_t name, std::string_view value)
{
    const bool isOff = value.find_first_not_of('\0') == std::string_view::npos;
    switch (name) {
    case 0x11B6: // CL_KERNEL_EXEC_INFO_SVM_PTRS
    case 0x40B8: // ..._SVM_PTRS_ARM
    case 0x4203: // ..._USM_PTRS_INTEL
        return isOff ? ExecReach::Nothing : ExecReach::ListedPointers;
    case 0x11B7: // ..._SVM_FINE_GRAIN_SYSTEM
    case 0x40B9: // ..._SVM_FINE_GRAIN_SYSTEM_ARM
        return isOff ? ExecReach::Nothing : ExecReach::Anything;
    case 0x4200: // ..._INDIRECT_HOST_ACCESS_INTEL
    case 0x4201: // ..._INDIRECT_DEVICE_ACCESS_INTEL
    case 0x4202: // ..._INDIRECT_SHARED_ACCESS_INTEL
        return isOff ? ExecReach::Nothing : ExecReach::AllAllocations;
    case 0x41E5:  // ..._WORKGROUP_BATCH_SIZE_ARM
    case 0x41E6:  // ..._WORKGROUP_BATCH_SIZE_MODIFIER_ARM
    case 0x41E8:  // ..._WARP_COUNT_LIMIT_ARM
    case 0x41F1:  // ..._COMPUTE_UNIT_MAX_QUEUED_BATCHES_ARM
    case 0x10025: // ..._THREAD_ARBITRATION_POLICY_INTEL
        return ExecReach::Nothing;
    default:
        return ExecReach::Anything;
    }
}

} // namespace gapline
