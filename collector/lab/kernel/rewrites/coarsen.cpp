// `coarsen`: each work-item does the work of several, and the host launches fewer.

#include "collector/lab/kernel/rewrites/kernel_split.h"

namespace gapline {
namespace {

/// Zero if none divides all of the run's launches into whole work-groups.
uint64_t coarseningFor(const Rewritable& kernel)
{
    const CapturedLaunch& launch = kernel.launch;
    if (!kernel.factsOfAllLaunches().hasOneGroupSize)
        throw Error("its work-group size changed during the run");
    const uint64_t side = launch.group.empty() ? 1 : launch.group[0];
    for (const uint64_t factor : {4, 2}) {
        const auto divides = [&](const SizeCount& size) { return size.global[0] % (factor * side) == 0; };
        if (std::ranges::all_of(launch.sizes, divides))
            return factor;
    }
    return 0;
}

} // namespace

Rewrites findCoarsen(const Rewritable& kernel)
{
    const KernelCode& code = kernel.code;
    const UserText& text = kernel.text;
    const std::vector<NodeId> calls = callsForShape(kernel, 1);
    const uint64_t factor = coarseningFor(kernel);
    if (factor == 0 || calls.empty() || kernel.parameters().empty())
        return {};

    const KernelSplit split(kernel, "_item");
    const std::string id = kernel.freshName("item_id");
    const std::string part = kernel.freshName("part");
    const std::string statements =
        fmt::format("/* The host launches one work-item for each {0} in dimension 0. */\n"
                    "for (uint {1} = 0; {1} < {0}; ++{1})\n{2}{3}",
                    factor, part, text.indentStep(),
                    split.call({}, fmt::format("get_global_id(0) + {} * get_global_size(0)", part)));
    Rewrite rewrite{.summary = fmt::format("each work-item does the work of {}", factor),
                    .condition = fmt::format("the global size in dimension 0 is always a multiple of {}",
                                             factor * (kernel.launch.group.empty() ? 1 : kernel.launch.group[0])),
                    .edits = split.edits(statements, "const size_t " + id),
                    .host = {.coarsening = factor}};
    for (const NodeId call : calls) {
        if (!code[code.kernel()].range.holds(code[call].range))
            throw Error("it calls {} in a helper function", code[call].text);
        if (code[call].text == "get_global_id")
            rewrite.edits.push_back(text.replace(text.spanOf(call), id));
        else if (code[call].text == "get_global_size")
            rewrite.edits.push_back(text.replace(text.spanOf(call), fmt::format("({} * get_global_size(0))", factor)));
    }
    return {rewrite};
}

} // namespace gapline
