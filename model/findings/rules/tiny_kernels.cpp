// Kernels that take less time to run than to launch.

#include "model/findings/rule.h"

namespace gapline::rules::tiny_kernels {
namespace {

const Remedy kFuseKernels{
    ChangeKind::MayNotFit,
    "Fuse the kernels, give each launch more work, or replay them from a command buffer where the driver has "
    "cl_khr_command_buffer.",
    Safety::safeIf("no work-item of a fused kernel needs what another work-group writes in an earlier step"),
    {},
    R"(
- launch(scale);
- launch(add);
+ launch(scale_and_add);)"};

void describe(int64_t runNs, int64_t launchNs, FindingWriter& out)
{
    out.setTitle("Launching the kernels costs more than running them");
    out.explain("{} typically run for {}, and take {} to launch.", formatCount(out.claim.count, "kernel"),
                formatDuration(runNs), formatDuration(launchNs));
}

/// Those with more than a little of the launches, the busiest first.
std::vector<Index> mainSitesOf(const std::map<Index, int64_t>& counts, int64_t allCount)
{
    std::vector<Index> sites;
    sites.reserve(counts.size());
    for (const auto& [site, count] : counts)
        sites.push_back(site);
    std::ranges::stable_sort(sites, std::greater(), [&](Index site) { return counts.at(site); });
    sites.erase(std::find_if(sites.begin() + 1, sites.end(),
                             [&](Index site) { return policy::isLittle(counts.at(site), allCount); }),
                sites.end());
    return sites;
}

} // namespace

Claims find(const RuleContext& context)
{
    const Trace& trace = context.trace;
    std::vector<bool> isTiny(trace.names.size());
    for (const Total& total : context.totals.kernels)
        isTiny[total.key] = total.timedCount > 0 && total.medianNs < policy::kLaunchNs;
    Pattern launches;
    std::map<Index, int64_t> counts; // By site.
    std::vector<int64_t> runsNs;
    std::vector<int64_t> costsNs;
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Command& command = trace.commands[i];
        const bool isTinyLaunch = command.does(effect::Launch) && isTiny[command.name] && command.hasRun();
        if (!isTinyLaunch || command.call == kNoIndex || !context.coversCommand(i))
            continue;
        const int64_t callNs = context.ownNs(command.call);
        const int64_t tracingNs = trace.calls[command.call].durationNs() - callNs;
        // A launch that takes longer than a thread to wake has another cause.
        const int64_t costNs = std::min(std::max(callNs, context.ownDelayOf(i) - tracingNs), policy::kWakingNs);
        costsNs.push_back(costNs);
        runsNs.push_back(command.runNs() - stretchOf(trace, command));
        launches.add({Item::Command, i}, costNs);
        launches.edits.hasten(i, costNs);
        launches.edits.shorten(command.call, std::min(callNs, costNs));
        ++counts[trace.siteOf(command)];
    }
    Claims claims;
    const int64_t runNs = median(std::move(runsNs));
    const int64_t launchNs = median(std::move(costsNs));
    if (launches.count < policy::kManyRepeats || launchNs <= runNs)
        return claims;
    launches.sites = mainSitesOf(counts, launches.count);
    const Index site = launches.sites[0];
    Claim& claim = claims.add(std::move(launches), site, kFuseKernels, std::bind_front(describe, runNs, launchNs));
    claim.isConclusive = false;
    claim.predictsSaving = false;
    return claims;
}

} // namespace gapline::rules::tiny_kernels
