// Kernels whose first launch, or first at a new work-group size, is far slower to start than the later ones.

#include "model/findings/rule.h"

namespace gapline::rules::first_launch {
namespace {

const Remedy kWarmUp{
    ChangeKind::WarmUp,
    "Keep to few work-group sizes, keep the driver's kernel cache on, and launch once before you time anything.",
    Safety::safeIf("the extra launch changes no result, as it would if the kernel updates its data in place"),
    {},
    R"(
+ clEnqueueNDRangeKernel(q, k, ...);
+ clFinish(q);
  start_timer();)"};

/// Of later launches that find the device idle, if there are any.
std::optional<int64_t> usualDelayOf(const RuleContext& context)
{
    const Trace& trace = context.trace;
    std::vector<int64_t> delaysNs;
    for (Index i = 0; i < trace.commands.size() && std::ssize(delaysNs) < policy::kLongestSearch; ++i) {
        const Command& command = trace.commands[i];
        const bool isLater = command.kind() == CommandKind::Kernel && !context.isFirstLaunch(i);
        if (isLater && context.evidence.activityOf(command).gapBefore(trace, i))
            delaysNs.push_back(context.ownDelayOf(i));
    }
    if (delaysNs.empty())
        return std::nullopt;
    return median(std::move(delaysNs));
}

void describe(std::optional<int64_t> usualNs, FindingWriter& out)
{
    std::set<Index> kernels;
    for (const Occurrence& occurrence : out.claim.occurrences)
        kernels.insert(out.trace.commands[occurrence.item.index].name);
    const std::string name = out.describeCommand(out.worst());
    if (kernels.size() == 1)
        out.setTitle("The first launch of {} is slow to start", name);
    else
        out.setTitle("The first launches of {} kernels are slow to start", kernels.size());
    out.explain("The first launch of {} at its work-group size took {} to start{}.", name,
                formatDuration(out.claim.worst().costNs + usualNs.value_or(0)),
                usualNs ? ", where later launches take " + formatDuration(*usualNs) : "");
    out.explain("A driver does that when it finishes compiling a kernel, or sets up its memory, at its first use.");
    if (out.claim.count > 1)
        out.explain("{} first launches cost {} in all.", formatCount(out.claim.count), out.total());
}

} // namespace

Claims find(const RuleContext& context)
{
    const Trace& trace = context.trace;
    const std::optional<int64_t> usualNs = usualDelayOf(context);
    Pattern launches;
    for (Index i = 0; i < trace.commands.size(); ++i) {
        if (!context.isFirstLaunch(i) || !context.coversCommand(i))
            continue;
        // Some drivers compile inside the enqueue.
        const Index call = trace.commands[i].call;
        const int64_t inCallNs = call != kNoIndex ? trace.calls[call].durationNs() : 0;
        const int64_t delayNs = std::min(context.delayOf(i), context.ownDelayOf(i) + inCallNs);
        if (delayNs < policy::kCompileNs || delayNs / policy::kFarFactor < usualNs.value_or(0))
            continue;
        const int64_t costNs = delayNs - usualNs.value_or(0);
        launches.add({Item::Command, i}, costNs);
        launches.edits.hasten(i, costNs);
        if (inCallNs >= policy::kCompileNs)
            launches.edits.shorten(call, std::min(costNs, inCallNs));
    }
    Claims claims;
    if (launches.count > 0) {
        const Index site = trace.siteOf(trace.commands[launches.worst().item.index]);
        claims.add(std::move(launches), site, kWarmUp, std::bind_front(describe, usualNs)).predictsSaving = false;
    }
    return claims;
}

} // namespace gapline::rules::first_launch
