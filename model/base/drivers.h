#pragma once

// What is known of each driver. It is all constants, so the tracer can use it.

#include <array>
#include <cstdint>
#include <string_view>

namespace gapline {

/// The defaults are what the specification promises, and are used for an unknown driver.
struct Driver {
    enum class Registers : uint8_t { Untold, InVerboseLog, InAmdQuery, InIntelQuery };

    std::string_view platform; ///< How the name of its platform begins.
    bool isOnlyForGpus = false;

    Registers registers = Registers::Untold;
    /// Its binaries describe their kernels, and asking for one only copies it.
    bool hasMetadataInBinary = false;
    bool hasSpillQuery = false;
    /// The year and week of the first release whose answer to that is the spills alone, without private arrays.
    int64_t firstPureSpillRelease = 0;
    /// Private memory and spills are those of a hardware thread, and not of a work-item.
    bool tellsMemoryOfThread = false;
    uint64_t placeholderPrivateBytes = 0; ///< What it says for every kernel.
    uint64_t localBytesOfNone = 0;        ///< What it says for a kernel without local memory.
    /// Its compute units are smaller than what runs a work-group, which can spread over this many.
    uint64_t unitsOfGroup = 1;

    /// The size of a program's global variables counts the binary's headers and notes too.
    bool countsHeadersAsGlobals = false;
    /// A binary with this text in it has the word "printf" if it prints. Others may print without it.
    std::string_view markOfReadableBinary;
    /// What follows "printf" in names that are in every binary.
    std::array<std::string_view, 2> idlePrintfEndings{};
    /// clFinish returns at once if every command has been flushed.
    bool finishNeedsMarker = false;

    /// It has clSetCommandQueueProperty of OpenCL 1.0, and earlier events keep their times once profiling is off.
    bool canSwitchProfiling = false;
    /// A timestamp costs seven times as much to read while its queue is at work.
    bool readsTimesSlowlyAtWork = false;
};

inline constexpr std::array kDrivers{
    Driver{.platform = "NVIDIA",
           .registers = Driver::Registers::InVerboseLog,
           .localBytesOfNone = 1,
           .markOfReadableBinary = ".entry",
           .canSwitchProfiling = true,
           .readsTimesSlowlyAtWork = true},
    // ROCm's clr: Program::FindGlobalVarSize adds up every segment that is not code. Command's constructor decides
    // whether it is profiled.
    Driver{.platform = "AMD Accelerated Parallel Processing",
           .registers = Driver::Registers::InAmdQuery,
           .hasMetadataInBinary = true,
           .countsHeadersAsGlobals = true,
           .markOfReadableBinary = "amdhsa.kernels",
           .canSwitchProfiling = true},
    // Intel's compute-runtime: Kernel::getWorkGroupInfo. Before version 1.39 of .ze_info, which the driver reads since
    // January 2024, the spill query gives all of the first scratch slot. The compiler follows within some weeks.
    Driver{.platform = "Intel",
           .isOnlyForGpus = true,
           .registers = Driver::Registers::InIntelQuery,
           .hasMetadataInBinary = true,
           .hasSpillQuery = true,
           .firstPureSpillRelease = 24'26,
           .tellsMemoryOfThread = true,
           .unitsOfGroup = 16,
           .markOfReadableBinary = ".ze_info"},
    // Intel's runtime for CPUs.
    Driver{.platform = "Intel", .hasSpillQuery = true, .markOfReadableBinary = "\177ELF"},
    // Mesa answers the spill query with the private size (rusticl/api/kernel.rs), so it is not asked.
    Driver{.platform = "rusticl", .finishNeedsMarker = true},
    Driver{.platform = "Portable Computing Language",
           .placeholderPrivateBytes = 1024,
           .markOfReadableBinary = "poclbin",
           .idlePrintfEndings = {"_buffer", "_float_libc"}},
};

inline constexpr Driver kUnknownDriver{};

constexpr const Driver& driverNamed(std::string_view platform, bool isGpu)
{
    for (const Driver& driver : kDrivers) {
        if (driver.isOnlyForGpus && !isGpu)
            continue;
        if (platform.starts_with(driver.platform))
            return driver;
    }
    return kUnknownDriver;
}

} // namespace gapline
