#include "collector/lab/trial/contenders.h"

#include "model/base/strings.h"

namespace gapline {
namespace {

void addOnce(std::vector<std::string>& texts, const std::string& text)
{
    if (std::find(texts.begin(), texts.end(), text) == texts.end())
        texts.push_back(text);
}

void addCondition(FixTrial& trial, const std::string& condition)
{
    if (!contains(trial.condition, condition))
        trial.condition += (trial.condition.empty() ? "" : "; and if ") + condition;
}

void addFindingTo(FixTrial& trial, const Trace& trace, const Finding& finding)
{
    for (const Index site : finding.sites)
        addOnce(trial.sites, trace.sites[site].place);
    for (const std::string& key : keysOf(trace, finding))
        addOnce(trial.findings, key);
    if (finding.savingNs)
        trial.predictedNs = trial.predictedNs.value_or(0) + *finding.savingNs;
    if (finding.remedy.safety.level == Safety::SafeIf)
        addCondition(trial, finding.remedy.safety.reason);
}

FixTrial untried(const Trace& trace, const Finding& finding, std::string reason)
{
    FixTrial trial{.rule = finding.rule, .fix = finding.title, .reason = std::move(reason)};
    addFindingTo(trial, trace, finding);
    return trial;
}

} // namespace

Lineup chooseFixes(const Profile& profile, const TrialRequest& request)
{
    const Trace& trace = profile.trace;
    const auto isWanted = [&](const Finding* finding) {
        const std::vector<std::string> keys = keysOf(trace, *finding);
        const std::vector<std::string>& wanted = request.findings;
        return (request.rule.empty() || finding->rule == request.rule) &&
               (wanted.empty() ||
                std::find_first_of(keys.begin(), keys.end(), wanted.begin(), wanted.end()) != keys.end());
    };
    Lineup lineup;
    for (LiveFix& fix : findLiveFixes(profile, profile.findings)) {
        // The one that was asked for names the trial.
        if (std::stable_partition(fix.findings.begin(), fix.findings.end(), isWanted) == fix.findings.begin())
            continue;
        if (lineup.fixes.size() < TrialBoard::kMostFixes)
            lineup.fixes.push_back(std::move(fix));
        else
            lineup.others.push_back(untried(
                trace, *fix.findings[0],
                fmt::format("Only the first {} fixes are tried. Choose others with --rule.", TrialBoard::kMostFixes)));
    }
    for (const Finding& finding : profile.findings) {
        if (std::string reason = whyNotTried(trace, finding); !reason.empty() && isWanted(&finding))
            lineup.others.push_back(untried(trace, finding, std::move(reason)));
    }
    if (!request.findings.empty() && lineup.fixes.empty())
        lineup.others.push_back({.rule = request.rule,
                                 .fix = "The chosen finding",
                                 .findings = request.findings,
                                 .reason = "A new recording of the program does not have it."});
    return lineup;
}

Contender contenderFor(const Trace& trace, const LiveFix& fix)
{
    Contender contender{{fix.sites, fix.loop}, {.rule = fix.findings[0]->rule, .fix = titleOf(fix.remedy)}};
    for (const Finding* finding : fix.findings)
        addFindingTo(contender.trial, trace, *finding);
    if (fix.remedy == LiveRemedy::StageWrite)
        addReason(contender.trial, "The trial writes from a copy of the data, so it does not show that the host leaves "
                                   "the source alone. Copy the data too, unless you know that.");
    return contender;
}

Contender combine(const std::vector<Contender*>& winners)
{
    const bool isAlone = winners.size() == 1;
    Contender all{winners[0]->plan, isAlone ? winners[0]->trial : FixTrial(), !isAlone};
    all.trial.rule = "all";
    all.trial.fix = "All together";
    all.trial.findings.clear();
    for (const Contender* winner : isAlone ? std::vector<Contender*>() : winners) {
        if (winner != winners[0])
            all.plan.add(winner->plan);
        for (const std::string& site : winner->trial.sites)
            addOnce(all.trial.sites, site);
        addCondition(all.trial, winner->trial.condition);
    }
    return all;
}

} // namespace gapline
