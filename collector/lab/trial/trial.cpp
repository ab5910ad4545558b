#include "collector/lab/trial/trial.h"

#include "collector/lab/trial/board_plan.h"
#include "model/analysis/launch_facts.h"

#include <fmt/ranges.h>

namespace gapline {
namespace {

/// Returns whether it was new.
bool addOnce(std::vector<std::string>& texts, const std::string& text)
{
    const bool isNew = std::ranges::find(texts, text) == texts.end();
    if (isNew)
        texts.push_back(text);
    return isNew;
}

void addFindingTo(Trial& trial, const Trace& trace, const Finding& finding)
{
    FixTrial& result = trial.result;
    for (const Index site : finding.sites)
        addOnce(result.sites, trace.sites[site].place);
    for (const std::string& key : keysOf(trace, finding))
        addOnce(result.findings, key);
    if (finding.savingNs)
        result.predictedNs = result.predictedNs.value_or(0) + *finding.savingNs;
    if (finding.remedy.safety.level == Safety::SafeIf)
        trial.addCondition(finding.remedy.safety.reason);
    if (trial.caution.empty())
        trial.caution = finding.remedy.safety.unseen;
    trial.costNs = std::max(trial.costNs, finding.costNs);
}

Trial untried(const Trace& trace, const Finding& finding, std::string reason)
{
    Trial trial{.result = {.rule = finding.rule, .fix = finding.title, .reason = std::move(reason)}, .isSettled = true};
    addFindingTo(trial, trace, finding);
    return trial;
}

Trial trialOfFix(const Trace& trace, const SiteKeys& keys, const LiveFix& fix)
{
    Trial trial{.result = {.rule = fix.findings[0]->rule, .fix = titleOf(fix.remedy)}, .loop = fix.loop};
    for (const Finding* finding : fix.findings)
        addFindingTo(trial, trace, *finding);
    for (const auto& [site, remedies] : fix.sites) {
        for (const uint64_t key : keys.bySite[site])
            trial.sites.emplace_back(key, remedies);
    }
    if (fix.launch != kNoIndex) {
        trial.kernel = trace.names[trace.commands[fix.launch].name];
        trial.launch = launchNumberOf(trace, fix.launch);
    }
    return trial;
}

bool sharesKey(const std::vector<std::string>& some, const std::vector<std::string>& others)
{
    return std::ranges::find_first_of(some, others) != some.end();
}

/// Noise decides which findings a recording has. So the new one counts only where the program has changed.
void fitTrial(Trial& trial, const TrialPlan& shown, const TrialPlan& recorded)
{
    const auto isSameFix = [&](const Trial& other) {
        return !other.isSettled && sharesKey(other.result.findings, trial.result.findings);
    };
    const auto isStillSite = [&](const auto& site) {
        return std::ranges::binary_search(recorded.siteKeys, site.first);
    };
    const auto same = std::ranges::find_if(recorded.trials, isSameFix);
    const bool isFound = same != recorded.trials.end();
    if (shown.commandCount != recorded.commandCount)
        trial.loop = isFound ? same->loop : std::nullopt;
    if (std::ranges::all_of(trial.sites, isStillSite))
        return;
    if (isFound) {
        trial.sites = same->sites;
        return;
    }
    trial.isSettled = true;
    trial.result.reason = "The program no longer makes the calls of this trace at that place. Record it again.";
}

} // namespace

bool Trial::uses(LiveRemedy remedy) const
{
    return std::ranges::any_of(sites, [&](const auto& site) { return (site.second & bitOf(remedy)) != 0; });
}

void Trial::addCondition(const std::string& condition)
{
    if (addOnce(conditions, condition))
        result.condition = fmt::format("{}", fmt::join(conditions, "; and if "));
}

TrialPlan planTrials(const Profile& profile, const std::string& rule, const std::vector<std::string>& keys)
{
    const Trace& trace = profile.trace;
    const auto isWanted = [&](const Finding* finding) {
        return (rule.empty() || finding->rule == rule) && (keys.empty() || sharesKey(finding->tryKeys, keys));
    };
    const SiteKeys siteKeys = siteKeysOf(trace);
    TrialPlan plan{.siteKeys = siteKeys.all, .commandCount = trace.commands.size()};
    std::ranges::sort(plan.siteKeys);
    std::vector<Trial>& trials = plan.trials;
    for (LiveFix& fix : findLiveFixes(profile, profile.findings)) {
        if (std::ranges::none_of(fix.findings, isWanted))
            continue;
        // The one that was asked for names the trial.
        std::stable_partition(fix.findings.begin(), fix.findings.end(), isWanted);
        if (trials.size() < TrialBoard::kMostFixes)
            trials.push_back(trialOfFix(trace, siteKeys, fix));
        else
            trials.push_back(untried(trace, *fix.findings[0],
                                     fmt::format("Only the first {} fixes are tried. Try the others by themselves.",
                                                 TrialBoard::kMostFixes)));
    }
    for (const Finding& finding : profile.findings) {
        if (std::string reason = whyNotTried(trace, finding); !reason.empty() && isWanted(&finding))
            trials.push_back(untried(trace, finding, std::move(reason)));
    }
    return plan;
}

TrialPlan fitPlan(TrialPlan shown, const TrialPlan& recorded)
{
    for (Trial& trial : shown.trials) {
        if (!trial.isSettled)
            fitTrial(trial, shown, recorded);
    }
    shown.siteKeys = recorded.siteKeys;
    return shown;
}

Trial combine(const std::vector<const Trial*>& winners)
{
    Trial all{.loop = winners.at(0)->loop};
    for (const Trial* winner : winners) {
        // From the first to the last of their loops, unless one acts outside a loop.
        if (all.loop && winner->loop)
            all.loop = {std::min(all.loop->first, winner->loop->first),
                        std::max(all.loop->second, winner->loop->second)};
        else
            all.loop.reset();
        all.sites.insert(all.sites.end(), winner->sites.begin(), winner->sites.end());
        all.kernels.insert(all.kernels.end(), winner->kernels.begin(), winner->kernels.end());
        for (const std::string& site : winner->result.sites)
            addOnce(all.result.sites, site);
        for (const std::string& condition : winner->conditions)
            all.addCondition(condition);
    }
    if (winners.size() == 1) {
        all = *winners[0];
        all.result.findings.clear();
        all.isSettled = true;
    }
    all.result.rule = "all";
    all.result.fix = "All together";
    return all;
}

} // namespace gapline
