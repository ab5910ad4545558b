#include "model/findings/live_fix.h"

#include "model/findings/rule_context.h"

#include <fmt/format.h>
#include <set>

namespace gapline {
namespace {

/// The sites of all launches of this one's kernel in the same groups.
void addLaunches(const Trace& trace, const Command& example, LiveFix& fix)
{
    for (const Command& command : trace.commands) {
        const bool isSameKernel =
            command.name == example.name && command.does(effect::Ranged) && command.geometry != kNoIndex;
        if (isSameKernel &&
            trace.geometries[command.geometry].groupSize == trace.geometries[example.geometry].groupSize)
            fix.sites[trace.siteOf(command)] |= bitOf(LiveRemedy::ChangeGroups);
    }
}

void addSites(const Evidence& evidence, const Finding& finding, LiveFix& fix)
{
    const Trace& trace = evidence.trace;
    // A write that is followed by a wait is staged at its own site, and the wait is dropped at the finding's.
    const bool isWaitForWrite =
        fix.remedy == LiveRemedy::StageWrite && !trace.calls[finding.occurrences[0].item.index].hasCommand;
    const LiveRemedies here = bitOf(isWaitForWrite ? LiveRemedy::DropWait : fix.remedy);
    for (const Index site : finding.sites)
        fix.sites[site] |= here;
    if (fix.remedy == LiveRemedy::ChangeGroups) {
        fix.launch = finding.launch;
        return addLaunches(trace, trace.commands[finding.launch], fix);
    }
    for (const auto& [item, costNs] : finding.occurrences) {
        if (item.kind != Item::Call)
            continue;
        const Call& call = trace.calls[item.index];
        fix.sites[call.site] |= here;
        const Index write = isWaitForWrite ? evidence.dependencies.workOf(item.index).command : kNoIndex;
        if (write != kNoIndex)
            fix.sites[trace.siteOf(trace.commands[write])] |= bitOf(LiveRemedy::StageWrite);
        const Index program = fix.remedy == LiveRemedy::KeepProgram ? call.object() : kNoIndex;
        if (program != kNoIndex && trace.objects[program].createdBy != kNoIndex)
            fix.sites[trace.calls[trace.objects[program].createdBy].site] |= here;
    }
}

bool hasGroupsToChange(const Trace& trace, Index launch)
{
    return launch != kNoIndex && trace.commands[launch].does(effect::Ranged) &&
           trace.commands[launch].geometry != kNoIndex;
}

/// From the first to the last of the loops that the findings lie in.
std::optional<CommandNumbers> loopOf(const Evidence& evidence, const LiveFix& fix)
{
    TimeRange range{INT64_MAX, INT64_MIN};
    for (const Finding* finding : fix.findings) {
        if (finding->part != Part::Steady || fix.remedy == LiveRemedy::CacheBuilds)
            return std::nullopt;
        for (const auto& [item, costNs] : finding->occurrences) {
            if (const Part* loop = loopAt(evidence.parts, momentOf(evidence, item)))
                range = {std::min(range.startNs, loop->range.startNs), std::max(range.endNs, loop->range.endNs)};
        }
    }
    return commandsIn(evidence, range);
}

} // namespace

std::optional<CommandNumbers> commandsIn(const Evidence& evidence, const TimeRange& range)
{
    const Trace& trace = evidence.trace;
    std::set<Index> processes;
    std::optional<CommandNumbers> loop;
    for (uint64_t i = 0; i < trace.commands.size(); ++i) {
        processes.insert(trace.queues[trace.commands[i].queue].process);
        if (const Command& command = trace.commands[i];
            range.holds(command.has(Start) ? command.ns[Start] : momentOf(trace, command)))
            loop = {loop ? loop->first : i + 1, i + 1};
    }
    return processes.size() > 1 ? CommandNumbers(1, trace.commands.size()) : loop;
}

std::string whyNotTried(const Trace& trace, const Finding& finding)
{
    const std::optional<LiveRemedy> remedy = finding.remedy.live;
    if (!remedy && finding.remedy.kind == ChangeKind::None)
        return "It names no change that could be applied.";
    if (!remedy)
        return "Its fix needs a change in the source.";
    if (finding.remedy.safety.level == Safety::Required)
        return "The program needs the original call.";
    if (remedy == LiveRemedy::ChangeGroups && !hasGroupsToChange(trace, finding.launch))
        return "It is not about a launch whose work-group size can be changed.";
    if (!trace.importedFrom.empty())
        return "The trace is from another tool. Record the program with Gapline.";
    return finding.site == 0 ? "The place in the code is not known." : "";
}

std::vector<std::string> keysOf(const Trace& trace, const Finding& finding)
{
    if (!whyNotTried(trace, finding).empty())
        return {};
    const LiveRemedy remedy = *finding.remedy.live;
    const std::string subject = remedy == LiveRemedy::ChangeGroups ? trace.names[trace.commands[finding.launch].name]
                                                                   : kLiveRemedies[static_cast<size_t>(remedy)].key;
    std::vector<std::string> keys;
    keys.reserve(finding.sites.size());
    for (const Index site : finding.sites)
        keys.push_back(fmt::format("{} {} {}", finding.rule, trace.sites[site].key, subject));
    return keys;
}

std::vector<LiveFix> findLiveFixes(const Evidence& evidence, std::span<const Finding> findings)
{
    const Trace& trace = evidence.trace;
    std::vector<LiveFix> fixes;
    for (const Finding& finding : findings) {
        if (!whyNotTried(trace, finding).empty())
            continue;
        const LiveRemedy remedy = *finding.remedy.live;
        const auto same = std::find_if(fixes.begin(), fixes.end(), [&](const LiveFix& fix) {
            const Finding& other = *fix.findings[0];
            if (fix.remedy != remedy)
                return false;
            if (remedy == LiveRemedy::ChangeGroups)
                return trace.commands[other.launch].name == trace.commands[finding.launch].name;
            return other.tryKeys == finding.tryKeys;
        });
        LiveFix& fix = same != fixes.end() ? *same : fixes.emplace_back(LiveFix{remedy});
        fix.findings.push_back(&finding);
        if (fix.launch == kNoIndex)
            addSites(evidence, finding, fix);
        fix.sites.erase(0);
    }
    for (LiveFix& fix : fixes)
        fix.loop = loopOf(evidence, fix);
    return fixes;
}

} // namespace gapline
