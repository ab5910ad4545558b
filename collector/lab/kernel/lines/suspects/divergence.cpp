#include "collector/lab/kernel/lines/suspects/suspect.h"

#include "collector/lab/kernel/code/traits.h"

namespace gapline {
namespace {

/// A kernel is a suspect if no more than this share of its lanes is active, weighted by their work.
constexpr double kMostDivergentActiveShare = 0.7;

/// All lanes of a sub-group do the work of one of them, and that one varies from each sub-group to the next. So the
/// launch does about the same work in all, on valid data, and no lane waits for another.
void followOneLane(VariantWriter& writer, const KernelCode& code, uint64_t width)
{
    writer.declare(fmt::format(
        "size_t gapline_leader(size_t id) {{ return min(id / {0} * {0} + (id / {0} + get_global_id(1)) % {0}, "
        "get_global_offset(0) + get_global_size(0) - 1); }}",
        width));
    for (const NodeId call : callsFor(code, "get_global_id", 0))
        writer.wrap(call, "gapline_leader(", ")");
}

} // namespace

Suspects findDivergence(const CountedKernel& kernel)
{
    if (kernel.model.isCpu)
        return {};
    LineWork all;
    double issued = 0;
    std::map<NodeId, double> idleBy;
    std::map<NodeId, double> activeBy;
    for (const auto& [node, work] : kernel.workOfNodes()) {
        size_t region = kernel.regions.of(node);
        const double active = kernel.counts.activeShares[region];
        all.add(work);
        issued += work.weight() / active;
        // The branch to blame is the outermost that has not more lanes than this.
        NodeId decider = kernel.regions.all()[region].decider;
        for (NodeId outer = node; outer != kNoNode; outer = kernel.code.parentOf(outer)) {
            region = kernel.regions.of(outer);
            if (kernel.regions.all()[region].decider != kNoNode &&
                kernel.counts.activeShares[region] <= active / kMostDivergentActiveShare &&
                kernel.counts.activeShares[region] <= kMostDivergentActiveShare)
                decider = kernel.regions.all()[region].decider;
        }
        while (decider != kNoNode && (kernel.code[decider].kind == CodeNode::Kind::Label ||
                                      kernel.code[decider].kind == CodeNode::Kind::Block))
            decider = kernel.code.parentOf(decider);
        idleBy[decider] += work.weight() / active - work.weight();
        activeBy[decider] += work.weight();
    }
    idleBy.erase(kNoNode);
    if (idleBy.empty() || all.weight() > kMostDivergentActiveShare * issued)
        return {};

    const auto [decider, idle] = *std::ranges::max_element(idleBy, {}, [](const auto& entry) { return entry.second; });
    Suspect suspect{.symptom = {.removal = Removal::SamePath,
                                .subject = kernel.code[decider].isLoop() ? "loop" : "branch",
                                .figure = activeBy[decider] / (activeBy[decider] + idle)},
                    .nodes = {decider},
                    .weight = idle};
    // The variant's lanes also share their addresses, which must not be what it gains by.
    const bool mostlyComputes = 2 * static_cast<double>(all.globalBytes) < all.weight();
    const uint64_t width =
        std::min(kernel.model.width, kernel.group.empty() ? kernel.launch.global[0] : kernel.group[0]);
    if (mostlyComputes && howItObservesGroups(kernel.code).empty())
        suspect.apply = [&kernel, width](VariantWriter& writer) { followOneLane(writer, kernel.code, width); };
    return {suspect};
}

} // namespace gapline
