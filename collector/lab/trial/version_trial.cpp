#include "collector/lab/trial/version_trial.h"

#include "collector/lab/kernel/capture.h"
#include "collector/lab/trial/board_plan.h"
#include "collector/lab/trial/kernel_choice.h"
#include "model/base/statistics.h"
#include "model/base/text.h"

#include <set>

namespace gapline {

KernelChange changeTo(const RewrittenKernel& kernel, const CapturedLaunch& captured, const WorkSize& group)
{
    const CapturedProgram& original = captured.program;
    KernelChange change{
        .kernel = captured.kernel,
        .original = {.source = original.source, .options = original.options},
        .rewritten = {.source = kernel.code.source, .options = kernel.code.options, .folder = original.folder},
        .from = group,
        .to = kernel.trial.group,
        .swapsDimensions = kernel.host.swapsDimensions || kernel.code.needsSquareLaunch,
        .coarsening = kernel.host.coarsening};
    for (const auto& [first, second] : kernel.code.apart)
        change.apart.push_back({first, second});
    return change;
}

void requestTrial(RecordOptions& options, const Profile& profile, Index launch, const CapturedLaunch& captured,
                  const KernelVersion& version)
{
    const Trace& trace = profile.trace;
    const Command& tuned = trace.commands[launch];
    KernelChange change = changeTo(version.kernel, captured, version.presentGroup);
    change.sharesName = sharesItsName(trace, tuned);
    // Only its source then tells this kernel from the others.
    if (change.sharesName)
        turnBinaryCachesOff(options);

    // Each form has a key of its own, so the trial of one never takes the place of another's.
    const std::string key = fmt::format("kernel {} {:x}", captured.kernel, wire::stableHash(archive::pack(change)));
    Trial trial{.result = {.rule = FixTrial::kTuningRule,
                           .fix = printable(fmt::format("{}: {}", captured.kernel, version.title())),
                           .findings = {key}}};
    if (!version.condition.empty())
        trial.addCondition(version.condition);
    const Part* loop = loopAt(profile.parts, momentOf(trace, tuned));
    if (loop)
        trial.loop = commandsIn(profile, loop->range);

    std::set<Index> sites;
    for (const Command& command : trace.commands) {
        if (!command.does(effect::Launch) || command.name != tuned.name)
            continue;
        sites.insert(trace.siteOf(command));
        const bool isJudged = !loop || loop->range.holds(momentOf(trace, command));
        if (isJudged && command.hasRun())
            trial.costNs += command.runNs();
    }
    if (version.isFaster() && !change.sharesName && trial.costNs > 0)
        trial.result.predictedNs = scaled(trial.costNs, 1 - 1 / version.factor);
    sites.erase(0);
    const SiteKeys keys = siteKeysOf(trace);
    for (const Index site : sites) {
        trial.result.sites.push_back(trace.sites[site].place);
        for (const uint64_t siteKey : keys.bySite[site])
            trial.sites.emplace_back(siteKey, bitOf(LiveRemedy::ChangeGroups));
    }
    trial.kernels.push_back(std::move(change));
    const TrialPlan plan{.trials = {std::move(trial)}, .commandCount = trace.commands.size()};
    options.trial = TrialRequest{.shownPlan = archive::pack(plan)};
}

} // namespace gapline
