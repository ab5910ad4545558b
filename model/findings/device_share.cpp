#include "model/findings/device_share.h"

#include "model/analysis/launch_facts.h"

namespace gapline {

double deviceShareOf(const Trace& trace, const Command& command)
{
    const Device& device = trace.devices[trace.deviceOf(command)];
    if (!command.does(effect::Launch) || command.geometry == kNoIndex || device.computeUnits == 0 ||
        device.countsExecutionUnits)
        return 1;
    const Geometry& geometry = trace.geometries[command.geometry];
    // The driver may make a group of each work-item.
    const int64_t groupItems = geometry.groupSize.empty() ? 1 : itemsIn(geometry.groupSize);
    return std::min(1.0, ratio(itemsIn(geometry.size), groupItems) / static_cast<double>(device.computeUnits));
}

} // namespace gapline
