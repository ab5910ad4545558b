#include "model/compare/change.h"

#include "model/base/gain.h"
#include "model/base/statistics.h"

#include <fmt/format.h>

namespace gapline {

std::string Change::describe() const
{
    if (isNoise)
        return isUnknown ? "unknown" : "noise";
    if (beforeNs == 0 && afterNs == 0)
        return {};
    if (beforeNs == 0 || afterNs == 0)
        return beforeNs == 0 ? "new" : "gone";
    const double factor = ratio(longerNs(), std::min(beforeNs, afterNs));
    if (factor < 3)
        return fmt::format("{:+.0f}%", 100 * ratio(deltaNs(), beforeNs));
    const int decimals = factor < 10 ? 1 : 0;
    return fmt::format("{}{:.{}f}", deltaNs() > 0 ? "×" : "÷", factor, decimals);
}

bool Change::isWithin(double share, int64_t floorNs) const
{
    const Gain gain = gainWithNoise(beforeNs, afterNs, std::max(floorNs, scaled(longerNs(), share)));
    return !gain.isFaster() && !gain.isSlower();
}

void Change::allowFor(const Shortfalls& shortfalls)
{
    const int64_t shortfallNs = deltaNs() < 0 ? shortfalls.afterNs : shortfalls.beforeNs;
    // What is left of the change must still be larger than the doubt.
    isUnknown = !isNoise && shortfallNs > 0 && std::abs(deltaNs()) / 2 <= shortfallNs;
    isNoise |= isUnknown;
}

} // namespace gapline
