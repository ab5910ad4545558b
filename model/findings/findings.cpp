#include "model/findings/findings.h"

#include "model/analysis/policy.h"
#include "model/findings/entries.h"
#include "model/findings/finding_writer.h"
#include "model/findings/live_fix.h"
#include "model/findings/request_gain.h"
#include "model/findings/shown_items.h"

namespace gapline {

// The build writes rule_list.inc from the files in rules/.
#define RULE(file, name)                                                                                               \
    namespace rules::file {                                                                                            \
    Claims find(const RuleContext& context);                                                                           \
    }
#include "rule_list.inc"
#undef RULE

namespace {

struct Rule {
    const char* name;
    Claims (*find)(const RuleContext&);
};

constexpr std::array kRules{
#define RULE(file, name) Rule{name, rules::file::find},
#include "rule_list.inc" // NOLINT(readability-duplicate-include)
#undef RULE
};

/// A finding, with what its place in the list follows from.
struct Ranked {
    enum Tier : uint8_t { OtherNote, NoteInLoop, Prominent, Measured };

    Finding finding;
    Selected selected;
    int64_t weight = 0;

    Tier tier() const
    {
        if (finding.trial && finding.trial->outcome == FixTrial::Faster)
            return Measured;
        if (selected.claim.kind == Claim::MinorFault)
            return NoteInLoop;
        if (finding.isProminent())
            return Prominent;
        return finding.part == Part::Steady && weight > 0 ? NoteInLoop : OtherNote;
    }
};

Finding makeFinding(const RuleContext& context, const Selected& selected, int64_t runNs)
{
    const Claim& claim = selected.claim;
    Finding finding{.remedy = *claim.remedy,
                    .rule = std::string(claim.rule),
                    .isProblem = selected.worth == Worth::Problem,
                    .isMainCost = claim.kind == Claim::MainCost,
                    .count = claim.count,
                    .costNs = claim.kind == Claim::Remark ? 0 : claim.costNs,
                    .savingNs = selected.needsEarlierFixes ? std::nullopt : selected.savingNs,
                    .isEstimated = context.evidence.isEstimated(),
                    .part = selected.location.part,
                    .loopNs = selected.location.loopNs,
                    .runNs = runNs,
                    .site = claim.sites[0],
                    .sites = claim.sites};
    // What goes on beside the occurrences, and goes away with them, is a part of their cost.
    finding.costNs = std::max(finding.costNs, finding.savingNs.value_or(0));
    finding.gainInLoopNs = selected.location.inLoop(finding.gainNs());
    writeFinding(context, claim, finding);
    if (ratio(finding.costNs - claim.costNs, finding.costNs) >= policy::kMinorShare)
        FindingWriter{context, context.trace, claim, finding}.explain(
            "The fix also removes nearby delays, so it saves more.");
    restateForRequests(selected, finding);
    finding.covered =
        std::make_shared<const CoveredTime>(context.evidence, claim.edits, claim.hiddenCommands, claim.ledgerRows);
    finding.tryKeys = keysOf(context.trace, finding);
    return finding;
}

bool refutes(const FixTrial& trial, const Finding& finding)
{
    // A trial times the run, which faster requests need not shorten.
    if (finding.requestCount > 0 && (trial.outcome == FixTrial::NoGain || trial.outcome == FixTrial::Inconclusive))
        return false;
    if (trial.outcome != FixTrial::Inconclusive)
        return trial.outcome != FixTrial::Faster && trial.outcome != FixTrial::NotTried;
    const std::optional<int64_t> mostNs = trial.part ? trial.part->highNs : std::nullopt;
    return mostNs && trial.predictedNs && !policy::isMost(*mostNs, *trial.predictedNs);
}

/// A measured gain replaces a predicted one. A fix that its trial refutes loses its saving, and is only a note.
void applyTrial(const FixTrial& trial, Ranked& ranked)
{
    Finding& finding = ranked.finding;
    finding.trial = trial;
    if (finding.remedy.step.kind == NextStep::Try)
        finding.remedy.step = {};
    if (!trial.edit.empty()) {
        finding.remedy.sentence = trial.edit;
        finding.remedy.example = finding.remedy.pythonExample = {};
    }
    if (trial.outcome == FixTrial::Faster && trial.part) {
        ranked.weight = trial.part->savedNs;
        // The trial's condition has the finding's own in it, and what its guards found.
        if (!trial.condition.empty()) {
            finding.remedy.safety.level = Safety::SafeIf;
            finding.remedy.safety.reason = trial.condition;
        }
    } else if (refutes(trial, finding)) {
        finding.isProblem = false;
        finding.savingNs.reset();
        finding.requestSavingNs.reset();
        finding.gainInLoopNs = ranked.selected.location.inLoop(finding.costNs);
        ranked.selected.savingNs.reset();
        ranked.weight = 0;
        finding.explanation += fmt::format(" A trial did not bear this fix out: its outcome is \"{}\".",
                                           FixTrial::kOutcomes[trial.outcome]);
    }
}

bool removesWaitOf(const Claim& claim, const Claim& other)
{
    return !other.neededWaits.empty() && std::ranges::any_of(claim.edits.all(), [&](const Edit& edit) {
        const bool removesWait = edit.kind == Edit::Remove || edit.kind == Edit::Unblock;
        return removesWait && std::ranges::binary_search(other.neededWaits, edit.item);
    });
}

/// Says which fixes exclude each other, and which gain more or less after the others.
void relate(const RuleContext& context, std::vector<Ranked>& all)
{
    for (Ranked& ranked : all)
        std::ranges::sort(ranked.selected.claim.neededWaits);
    for (Ranked& ranked : all) {
        const Selected& own = ranked.selected;
        FindingWriter out{context, context.trace, own.claim, ranked.finding};
        bool isAlternative = false;
        for (const Ranked& other : all) {
            const Claim& others = other.selected.claim;
            if (&other == &ranked || !(removesWaitOf(own.claim, others) || removesWaitOf(others, own.claim)))
                continue;
            isAlternative = true;
            out.addCondition(fmt::format("you apply only one of this fix and the one for \"{}\", since either wait "
                                         "alone protects the host memory of the write",
                                         other.finding.title));
        }
        if (!own.savingNs || isAlternative)
            continue;
        const auto [lowNs, highNs] = std::minmax(own.gainNs, *own.savingNs);
        if (own.needsEarlierFixes)
            out.explain("Alone, the fix saves little. After the fixes above, it saves about {}.",
                        formatDuration(own.gainNs));
        else if (!policy::isNearlyAll(lowNs, highNs))
            out.explain("After the fixes above, it saves about {}.", formatDuration(own.gainNs));
    }
}

std::vector<Finding> present(const RuleContext& context, std::vector<Selected> selection, int64_t runNs,
                             const std::optional<FixTrials>& trials)
{
    std::vector<Ranked> all;
    for (Selected& selected : selection) {
        const int64_t weight = weightOf(selected);
        Finding finding = makeFinding(context, selected, runNs);
        Ranked& ranked = all.emplace_back(Ranked{std::move(finding), std::move(selected), weight});
        if (const FixTrial* trial = trials ? trials->find(ranked.finding.tryKeys) : nullptr)
            applyTrial(*trial, ranked);
    }
    relate(context, all);
    std::ranges::stable_sort(all, std::greater(),
                             [](const Ranked& ranked) { return std::pair(ranked.tier(), ranked.weight); });

    std::vector<Finding> findings;
    for (Ranked& ranked : all) {
        ranked.finding.occurrences = shownOccurrencesOf(context.evidence, ranked.selected.claim);
        findings.push_back(std::move(ranked.finding));
    }
    return findings;
}

} // namespace

std::vector<std::string> ruleNames()
{
    std::vector<std::string> names(kRules.size());
    std::ranges::transform(kRules, names.begin(), &Rule::name);
    names.emplace_back(kEntryRule);
    return names;
}

std::vector<Claim> findClaims(const RuleContext& context, const Job& job)
{
    std::vector<Claim> claims;
    for (const Rule& rule : kRules) {
        job.report("Looking for problems", ratio(&rule - kRules.data(), kRules.size()));
        Claims found = rule.find(context);
        for (Claim& claim : found.all) {
            claim.rule = rule.name;
            claims.push_back(std::move(claim));
        }
    }
    return claims;
}

std::vector<Finding> findFindings(const RuleContext& context, const Replay& replay, const RunLedger& ledger,
                                  const std::optional<FixTrials>& trials)
{
    const Significance significance(context.evidence, ledger);
    Selector selector(replay, significance);
    std::vector<Selected> selection = selector.select(findClaims(context, replay.job()));
    for (Selected& entry : findEntries(replay, ledger, significance, selector.coverage()))
        selection.push_back(std::move(entry));
    return present(context, std::move(selection), significance.runNs(), trials);
}

std::vector<Finding> judgeClaims(const Evidence& evidence, const Totals& totals, Claims claims)
{
    if (claims.all.empty())
        return {};
    const Replay replay(evidence);
    const Significance significance(evidence, RunLedger(replay, {}));
    return present({evidence, {}, totals}, Selector(replay, significance).select(std::move(claims.all)),
                   significance.runNs(), std::nullopt);
}

} // namespace gapline
