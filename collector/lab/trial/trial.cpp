#include "collector/lab/trial/trial.h"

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
    trial.costNs = std::max(trial.costNs, finding.costNs);
}

Trial untried(const Trace& trace, const Finding& finding, std::string reason)
{
    Trial trial{.result = {.rule = finding.rule, .fix = finding.title, .reason = std::move(reason)}, .isSettled = true};
    addFindingTo(trial, trace, finding);
    return trial;
}

Trial trialOfFix(const Trace& trace, const LiveFix& fix)
{
    Trial trial{.fixes = {fix}, .result = {.rule = fix.findings[0]->rule, .fix = titleOf(fix.remedy)}};
    for (const Finding* finding : fix.findings)
        addFindingTo(trial, trace, *finding);
    if (fix.remedy == LiveRemedy::StageWrite)
        trial.addReason("The trial writes from a copy of the data, so it does not show that the host leaves the source "
                        "alone. Copy the data too, unless you know that.");
    return trial;
}

bool isRequested(const Trace& trace, const Finding& finding, const TrialRequest& request)
{
    if (!request.rule.empty() && finding.rule != request.rule)
        return false;
    const std::vector<std::string> keys = keysOf(trace, finding);
    return request.findings.empty() || std::ranges::find_first_of(keys, request.findings) != keys.end();
}

} // namespace

bool Trial::uses(LiveRemedy remedy) const
{
    return std::ranges::find(fixes, remedy, &LiveFix::remedy) != fixes.end();
}

void Trial::addReason(const std::string& sentence)
{
    if (!result.reason.empty())
        result.reason += ' ';
    result.reason += sentence;
}

void Trial::addCondition(const std::string& condition)
{
    if (addOnce(conditions, condition))
        result.condition = fmt::format("{}", fmt::join(conditions, "; and if "));
}

std::vector<Trial> planTrials(const Profile& profile, const TrialRequest& request)
{
    const Trace& trace = profile.trace;
    const auto isWanted = [&](const Finding* finding) { return isRequested(trace, *finding, request); };
    std::vector<Trial> trials;
    for (LiveFix& fix : findLiveFixes(profile, profile.findings)) {
        if (std::ranges::none_of(fix.findings, isWanted))
            continue;
        // The one that was asked for names the trial.
        std::stable_partition(fix.findings.begin(), fix.findings.end(), isWanted);
        if (trials.size() < TrialBoard::kMostFixes)
            trials.push_back(trialOfFix(trace, fix));
        else
            trials.push_back(untried(
                trace, *fix.findings[0],
                fmt::format("Only the first {} fixes are tried. Choose others with --rule.", TrialBoard::kMostFixes)));
    }
    const bool lacksChosen = !request.findings.empty() && trials.empty();
    for (const Finding& finding : profile.findings) {
        if (std::string reason = whyNotTried(trace, finding); !reason.empty() && isWanted(&finding))
            trials.push_back(untried(trace, finding, std::move(reason)));
    }
    if (lacksChosen)
        trials.push_back({.result = {.rule = request.rule,
                                     .fix = "The chosen finding",
                                     .findings = request.findings,
                                     .reason = "A new recording of the program does not have it."},
                          .isSettled = true});
    return trials;
}

Trial combine(const std::vector<const Trial*>& winners)
{
    Trial all;
    for (const Trial* winner : winners) {
        all.fixes.insert(all.fixes.end(), winner->fixes.begin(), winner->fixes.end());
        all.groups.insert(all.groups.end(), winner->groups.begin(), winner->groups.end());
        for (const std::string& site : winner->result.sites)
            addOnce(all.result.sites, site);
        for (const std::string& condition : winner->conditions)
            all.addCondition(condition);
    }
    if (winners.size() == 1) {
        all.result = winners[0]->result;
        all.result.findings.clear();
        all.isSettled = true;
    }
    all.result.rule = "all";
    all.result.fix = "All together";
    return all;
}

} // namespace gapline
