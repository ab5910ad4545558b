#include "model/analysis/profile.h"

namespace gapline {

Profile::Profile(Trace loaded) : trace(std::move(loaded)), devices(measureDevices(trace)), totals(sumTotals(trace)) {}

std::vector<std::string> Profile::warnings() const
{
    std::vector<std::string> all = trace.warnings;
    if (!trace.isComplete)
        all.insert(all.begin(),
                   "This trace is incomplete: its recorder was killed, ran out of space or is still running.");
    return all;
}

} // namespace gapline
