#include "collector/lab/kernel/lines/suspects/suspect.h"

#include "model/base/text.h"

namespace gapline {
namespace {

/// Of the work-items that write, for those that only help them, as at the edge of a tile.
constexpr int64_t kRoomFactor = 2;

/// The first test that decides whether this runs. The node itself if none does.
NodeId outermostTestOf(const CountedKernel& kernel, NodeId node)
{
    for (NodeId above = node; above != kNoNode; above = kernel.code.parentOf(above)) {
        const NodeId decider = kernel.regions.all()[kernel.regions.of(above)].decider;
        if (decider != kNoNode)
            node = decider;
    }
    return node;
}

} // namespace

/// Where a launch has far more work-items than any access to global memory has executions, most do nothing that shows.
Suspects findTooManyItems(const CountedKernel& kernel)
{
    const LaunchShape& shape = kernel.shape;
    if (shape.items != static_cast<int64_t>(kernel.launch.global[0]))
        return {};
    const Access* busiestWrite = nullptr;
    for (const Access& access : kernel.accesses) {
        if (access.space != Space::Global)
            continue;
        if (kRoomFactor * kernel.countOf(access.node) > shape.items)
            return {};
        if (access.writes && (!busiestWrite || kernel.countOf(access.node) > kernel.countOf(busiestWrite->node)))
            busiestWrite = &access;
    }
    if (!busiestWrite || kernel.countOf(busiestWrite->node) == 0)
        return {};
    // A driver that chooses the work-group size needs a global size with good divisors.
    constexpr int64_t kRoundSize = 256;
    const int64_t step = shape.groupItems > 0 ? shape.groupItems : kRoundSize;
    const int64_t items = (kRoomFactor * kernel.countOf(busiestWrite->node) + step - 1) / step * step;
    if (2 * items > shape.items)
        return {};
    return {{.symptom = {.removal = Removal::FewerItems,
                         .subject = formatCount(shape.items, "work-item"),
                         .figure = static_cast<double>(items)},
             .nodes = {outermostTestOf(kernel, busiestWrite->node)},
             .keeps = Suspect::Keeps::Output,
             .apply = [items](VariantWriter& writer) { writer.global[0] = static_cast<uint64_t>(items); }}};
}

} // namespace gapline
