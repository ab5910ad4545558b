#include "collector/lab/kernel/lines/suspects/suspect.h"

#include "model/base/text.h"

namespace gapline {
namespace {

/// Of the work-items that write, for those that only help them, as at the edge of a tile.
constexpr int64_t kRoomFactor = 2;

bool dependsOnItem(const KernelCode& code, NodeId node)
{
    return std::ranges::any_of(sourcesOf(code, node), [&](NodeId source) {
        return code.isBuiltInCall(source) && code[source].text.starts_with("get_") &&
               code[source].text.ends_with("_id");
    });
}

/// Whether a value can be a step in holding a work-item's place against a bound.
bool isStepOfBoundTest(const KernelCode& code, NodeId node)
{
    using enum CodeNode::Kind;
    constexpr std::array kOperators{"+", "-", "*", "<", "<=", ">", ">=", "&&", "||"};
    const CodeNode& step = code[node];
    if (code.typeOf(node).kind == CodeType::Kind::Float || step.kind == Subscript)
        return false;
    if (step.kind == Call)
        return code.isBuiltInCall(node) && step.text.starts_with("get_");
    return step.kind != Binary || std::ranges::count(kOperators, step.text) > 0;
}

/// In a search most work-items write nothing either, but each has had to test its own candidate.
bool doMostOnlyTestBounds(const CountedKernel& kernel)
{
    const KernelCode& code = kernel.code;
    return std::ranges::all_of(sourcesOfConditions(code), [&](NodeId node) {
        const bool isOfMost = kRoomFactor * kernel.countOf(node) > kernel.shape.items;
        return !isOfMost || isStepOfBoundTest(code, node) || !dependsOnItem(code, node);
    });
}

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

/// Most work-items fail a test of their bounds, and so access no global memory of their own.
Suspects findTooManyItems(const CountedKernel& kernel)
{
    const LaunchShape& shape = kernel.shape;
    if (shape.items != static_cast<int64_t>(kernel.launch.global[0]))
        return {};
    const Access* busiestWrite = nullptr;
    for (const Access& access : kernel.accesses) {
        if (access.space != Space::Global)
            continue;
        // All of them may read one count of the items.
        const bool isOfMost = kRoomFactor * kernel.countOf(access.node) > shape.items;
        if (isOfMost && (access.writes || dependsOnItem(kernel.code, access.target)))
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
    if (2 * items > shape.items || !doMostOnlyTestBounds(kernel))
        return {};
    return {{.symptom = {.removal = Removal::FewerItems,
                         .subject = formatCount(shape.items, "work-item"),
                         .figure = static_cast<double>(items)},
             .nodes = {outermostTestOf(kernel, busiestWrite->node)},
             .keeps = Suspect::Keeps::Output,
             .apply = [items](VariantWriter& writer) { writer.global[0] = static_cast<uint64_t>(items); }}};
}

} // namespace gapline
