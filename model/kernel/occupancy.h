#pragma once

// What a kernel takes of a compute unit, and how much of the device that lets it fill.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gapline {

/// What a driver tells of a built kernel.
struct KernelResources {
    std::optional<int64_t> registers;  ///< That a work-item has a part of. On AMD, the vector registers.
    std::optional<int64_t> spillBytes; ///< Of a work-item, as is the next.
    std::optional<int64_t> privateBytes;
    std::optional<int64_t> localBytes;   ///< Of a work-group.
    std::optional<int64_t> architecture; ///< 90 for NVIDIA's sm_90. No other vendor's kernel has one.

    bool operator==(const KernelResources&) const = default;

    /// Adds what NVIDIA's assembler has written of this kernel in a build log, if anything.
    void addFromLog(std::string_view log, std::string_view kernel);
};

/// The share of the device's warps that a launch can keep resident. It is a bound: a launch may reach less.
struct Occupancy {
    enum class Limiter : uint8_t { None, GroupSize, Registers, LocalMemory, TooFewGroups };

    double share = 0;
    Limiter limiter = Limiter::None; ///< None only where the share is 1.
};

/// Known for NVIDIA's GPUs, where the registers are known and the program chose the work-group size.
std::optional<Occupancy> occupancyOf(const KernelResources& kernel, int64_t groupItems, int64_t groups,
                                     int64_t computeUnits);

/// "registers", "local memory", "work-group size" or "too few work-groups". Empty for none.
const char* nameOf(Occupancy::Limiter limiter);

/// "at most 50%, limited by registers".
std::string describeOccupancy(const Occupancy& occupancy);

/// A row of the table of what is known of a kernel.
struct KernelFact {
    std::string name;
    std::optional<std::string> value;
};

std::vector<KernelFact> describeFacts(const KernelResources& kernel, const std::optional<Occupancy>& occupancy);

} // namespace gapline
