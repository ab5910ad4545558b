#include "collector/lab/kernel/lines/suspects/suspect.h"

#include "model/base/statistics.h"
#include "model/base/text.h"

#include <bit>

namespace gapline {
namespace {

/// A GPU hides latency with about so many work-items on each compute unit.
constexpr int64_t kItemsOfFullUnit = 1024;
/// A work-item should keep so many iterations, for its start and end to stay small beside them.
constexpr double kTripsLeft = 16;
constexpr int64_t kMostGroups = 2048;

/// The added groups have no room for their results, so all writes are kept inside their buffers.
void launchMoreGroups(VariantWriter& writer, const CountedKernel& kernel, uint64_t factor)
{
    writer.global[0] *= factor;
    for (const Access& access : kernel.accesses) {
        if (!access.writes || !canRedirect(kernel, access))
            continue;
        const uint64_t bytes = kernel.launch.arguments[*kernel.argumentOf(access)].bytes;
        if (kernel.countOf(access.node) <= kernel.shape.items)
            redirectWithinBuffer(writer, kernel, access, fmt::format("at < {0} ? at : at % {0}", bytes));
    }
}

/// The copies run side by side, as the parts of the launch would if its work were cut into so many.
void launchCopies(VariantWriter& writer, const KernelCode& code, uint64_t copies)
{
    const uint64_t items = std::exchange(writer.global[0], writer.global[0] * copies);
    const uint64_t groups = writer.group.empty() ? 1 : items / writer.group[0];
    for (const auto& [id, size, count] :
         {std::tuple("get_global_id", "get_global_size", items), {"get_group_id", "get_num_groups", groups}}) {
        for (const NodeId call : callsFor(code, id, 0))
            writer.wrap(call, "(", fmt::format(" % {})", count));
        for (const NodeId call : callsFor(code, size, 0))
            writer.replace(call, fmt::format("((size_t){})", count));
    }
}

/// Without the work-items that a test of their id keeps from the loops around this node.
LaunchShape shapeAtWork(const CountedKernel& kernel, NodeId node)
{
    while (kernel.code.loopAround(node) != kNoNode)
        node = kernel.code.loopAround(node);
    LaunchShape shape = kernel.shape;
    if (const int64_t entries = kernel.countOf(node); entries > 0 && entries < shape.groupCount()) {
        shape.items = entries;
        shape.groupItems = 1;
    }
    return shape;
}

} // namespace

Suspects findTooFewItems(const CountedKernel& kernel)
{
    const std::map<NodeId, LineWork> work = kernel.workOfNodes();
    const auto& [heaviest, itsWork] =
        *std::ranges::max_element(work, {}, [](const auto& entry) { return entry.second.weight(); });
    const LaunchShape shape = shapeAtWork(kernel, heaviest);
    const int64_t itemsToFill = kernel.model.isCpu ? 0 : shape.computeUnits * kItemsOfFullUnit;
    if (!hasTooFewGroups(shape) && 4 * shape.items > itemsToFill)
        return {};
    // Without a loop there is nothing to share out.
    const double mostFactor = ratio(kernel.countOf(heaviest), shape.items) / kTripsLeft;
    if (mostFactor < 2)
        return {};

    Suspect suspect{.symptom = {.removal = Removal::LaunchCopies},
                    .nodes = {heaviest},
                    .weight = itsWork.weight(),
                    .keeps = Suspect::Keeps::Anything};
    double wanted = std::max(ratio(shape.computeUnits, shape.groupCount()), ratio(itemsToFill, shape.items));
    for (NodeId loop = kernel.code.loopAround(heaviest); loop != kNoNode; loop = kernel.code.loopAround(loop)) {
        if (stridesByLaunch(kernel.code, loop) && kernel.tripsOf(loop) >= 2) {
            suspect.symptom.removal = Removal::MoreGroups;
            wanted = std::min(kernel.tripsOf(loop), std::max(wanted, ratio(kMostGroups, shape.groupCount())));
        }
    }
    const uint64_t factor = std::bit_floor(static_cast<uint64_t>(std::clamp(wanted, 2.0, mostFactor)));
    suspect.symptom.figure = static_cast<double>(factor);
    suspect.symptom.subject = formatCount(shape.items, "work-item");
    if (suspect.symptom.removal == Removal::MoreGroups) {
        suspect.before = {fmt::format("size_t global_size = {}; /* on the host, in place of {} */",
                                      kernel.launch.global[0] * factor, kernel.launch.global[0])};
        suspect.apply = [&kernel, factor](VariantWriter& writer) { launchMoreGroups(writer, kernel, factor); };
    } else {
        suspect.copies = static_cast<double>(factor);
        suspect.apply = [&kernel, factor](VariantWriter& writer) { launchCopies(writer, kernel.code, factor); };
    }
    return {suspect};
}

} // namespace gapline
