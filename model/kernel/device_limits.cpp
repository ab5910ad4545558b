#include "model/kernel/device_limits.h"

#include "model/base/text.h"

#include <fmt/format.h>

namespace gapline {

std::string describeLimits(const DeviceLimits& limits)
{
    const auto rate = [](int64_t bytes) { return formatRate(bytes, 1'000'000'000); };
    return fmt::format(
        "The device was measured to reach {} in its memory and {} GFLOP/s in floats, with {} for a launch "
        "and its wait. Writes and reads reach {} and {} with pinned memory, and {} and {} without.",
        rate(limits.memoryRate), formatCount(limits.floatRate / 1'000'000'000), formatDuration(limits.launchNs),
        rate(limits.pinnedRates[0]), rate(limits.pinnedRates[1]), rate(limits.pageableRates[0]),
        rate(limits.pageableRates[1]));
}

} // namespace gapline
