#pragma once

#include "model/base/fields.h"

#include <array>
#include <cstdint>
#include <string>

namespace gapline {

/// The best that simple kernels and transfers were measured to reach on a device, so its true limits are at least
/// these. Rates are per second.
struct DeviceLimits {
    int64_t memoryRate = 0; ///< Bytes that a kernel reads and writes.
    int64_t floatRate = 0;  ///< Operations in single precision.
    int64_t launchNs = 0;   ///< From the enqueue of an empty kernel to the return of a wait for it.
    /// Bytes in large transfers: to the device, and from it.
    std::array<int64_t, 2> pinnedRates{};
    std::array<int64_t, 2> pageableRates{};
    FIELDS(memoryRate, floatRate, launchNs, pinnedRates, pageableRates)
};

/// One sentence with all of them.
std::string describeLimits(const DeviceLimits& limits);

} // namespace gapline
