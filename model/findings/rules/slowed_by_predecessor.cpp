// A kernel that takes far longer after one particular command than without it.

#include "model/findings/predecessors.h"
#include "model/findings/rule.h"

namespace gapline::rules::slowed_by_predecessor {
namespace {

using ByPredecessor = std::map<Index, std::vector<Index>>;

std::vector<int64_t> timesWithout(const Trace& trace, const ByPredecessor& launches, Index predecessor)
{
    std::vector<int64_t> timesNs;
    for (const auto& [name, others] : launches) {
        if (name == predecessor)
            continue;
        for (const Index i : others)
            timesNs.push_back(trace.commands[i].runNs());
    }
    return timesNs;
}

} // namespace

Claims find(const RuleContext& context)
{
    const Trace& trace = context.trace;
    // Only launches of one size on the same memory can be compared.
    std::map<std::tuple<Index, Index, Index, Index>, ByPredecessor> kernels;
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Command& command = trace.commands[i];
        if (command.kind() != CommandKind::Kernel || !command.isMeasuredWork() || !context.coversCommand(i))
            continue;
        if (const Index before = predecessorOf(context.evidence, i); before != kNoIndex) {
            ByPredecessor& launches =
                kernels[{trace.deviceOf(command), command.name, command.geometry, command.arguments}];
            launches[trace.commands[before].name].push_back(i);
        }
    }
    Claims claims;
    for (const auto& [kernel, byPredecessor] : kernels) {
        // Among many predecessors, one would stand out by chance.
        if (std::ssize(byPredecessor) > policy::kFewestSamples * policy::kManyRepeats)
            continue;
        for (const auto& [name, launches] : byPredecessor) {
            if (name != trace.commands[launches[0]].name && std::ssize(launches) >= policy::kLeastRepeats)
                claimSlowerAfter(context.evidence, launches, timesWithout(trace, byPredecessor, name),
                                 Contrast::SameRun, claims);
        }
    }
    return claims;
}

} // namespace gapline::rules::slowed_by_predecessor
