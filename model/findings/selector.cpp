#include "model/findings/selector.h"

#include "model/analysis/policy.h"
#include "model/findings/rule_context.h"

#include <map>

namespace gapline {
namespace {

/// A claim yields to those of earlier stages, so that no guess displaces a sure saving.
enum class Stage : uint8_t { SureSaving, PossibleSaving, UnknownSaving };

Stage stageOf(const Claim& claim)
{
    if (!claim.predictsSaving || claim.edits.isEmpty())
        return Stage::UnknownSaving;
    return claim.isConclusive ? Stage::SureSaving : Stage::PossibleSaving;
}

/// Those that one edit would fix become one. The costliest gives it its leading site and its facts.
std::vector<Claim> joinAlike(const Evidence& evidence, std::vector<Claim> claims)
{
    std::ranges::stable_sort(claims, std::greater(), [](const Claim& c) { return std::pair(c.costNs, c.count); });
    std::map<std::tuple<const Remedy*, Claim::Subject, const Part*, Stage, bool, bool>, size_t> positions;
    std::vector<Claim> joined;
    for (Claim& claim : claims) {
        size_t position = joined.size();
        if (claim.subject) {
            const bool hasLoop = claim.kind == Claim::Cost;
            const Part* loop = hasLoop ? loopAt(evidence.parts, momentOf(evidence, claim.middle().item)) : nullptr;
            const std::tuple key(claim.remedy, *claim.subject, loop, stageOf(claim), claim.isConclusive,
                                 claim.mayBeSetUp);
            position = positions.try_emplace(key, position).first->second;
        }
        if (position == joined.size()) {
            joined.push_back(std::move(claim));
        } else {
            joined[position].join(claim);
            ++joined[position].joinedCount;
        }
    }
    return joined;
}

} // namespace

struct Selector::Candidate : Selected {
    size_t pricedAfter = 0; ///< How many edits had been kept when it was priced.
    int64_t savingWithKeptNs = 0;

    int64_t priority() const
    {
        const bool isLocal = claim.remedy->kind == ChangeKind::LocalEdit;
        return isLocal ? weightOf(*this) : scaled(weightOf(*this), policy::kHarderFixWeight);
    }
};

Selector::Selector(const Replay& replay, const Significance& significance)
    : m_replay(replay), m_significance(significance), m_coverage(replay.evidence())
{
}

std::vector<Selected> Selector::select(std::vector<Claim> claims)
{
    std::map<Stage, std::vector<Candidate>> stages;
    for (Claim& claim : joinAlike(m_replay.evidence(), std::move(claims))) {
        const Location location = m_significance.locate(claim);
        const bool hasCost = claim.kind == Claim::Cost || claim.costNs > 0;
        if (hasCost && !m_significance.isWorthPricing(claim, location))
            continue;
        const Stage stage = stageOf(claim);
        const Worth worth = claim.kind == Claim::Remark ? Worth::Note : Worth::Problem;
        Selected selected{std::move(claim), location, worth};
        if (selected.claim.kind == Claim::Cost)
            stages[stage].push_back({std::move(selected)});
        else
            m_selected.push_back(std::move(selected));
    }
    for (auto& [stage, candidates] : stages)
        takeBest(std::move(candidates));
    return std::move(m_selected);
}

void Selector::price(Candidate& candidate) const
{
    const Claim& claim = candidate.claim;
    candidate.pricedAfter = m_kept.all().size();
    candidate.savingWithKeptNs = m_keptSavingNs;
    candidate.gainNs = claim.costNs;
    if (claim.edits.isEmpty())
        return;
    Edits edits = m_coverage.openPartOf(claim.edits);
    if (edits.isEmpty() || m_replay.evidence().lacksTimes()) {
        candidate.gainNs = scaled(claim.costNs, ratio(std::ssize(edits.all()), std::ssize(claim.edits.all())));
        return;
    }
    edits.add(m_kept);
    candidate.savingWithKeptNs = m_replay.savingOf(edits);
    const int64_t savingNs = std::max<int64_t>(0, candidate.savingWithKeptNs - m_keptSavingNs);
    candidate.gainNs = claim.predictsSaving ? savingNs : std::min(savingNs, claim.costNs);
    if (claim.predictsSaving && m_kept.isEmpty())
        candidate.savingNs = savingNs;
}

/// A replay takes a pass over the trace, so a candidate is only priced again when it has come to the top.
void Selector::takeBest(std::vector<Candidate> candidates)
{
    for (Candidate& candidate : candidates)
        price(candidate);
    while (!candidates.empty()) {
        const auto best = std::ranges::max_element(candidates, {}, &Candidate::priority);
        if (best->pricedAfter != m_kept.all().size()) {
            price(*best);
            continue;
        }
        consider(*best);
        candidates.erase(best);
    }
}

void Selector::consider(Candidate& candidate)
{
    const Claim& claim = candidate.claim;
    const auto worthOf = [&](int64_t ns) { return m_significance.worthOf(ns, claim, candidate.location); };
    const Edits open = m_coverage.openPartOf(claim.edits);
    const bool stillGains = worthOf(candidate.gainNs) != Worth::Nothing;
    const bool hasSaving = stageOf(claim) != Stage::UnknownSaving && !m_replay.evidence().lacksTimes();
    // A better fix may only hide this one's time. An edit of a line is then still a choice for the user.
    const bool isOwnChoice = hasSaving && claim.remedy->kind == ChangeKind::LocalEdit &&
                             policy::isMost(std::ssize(open.all()), std::ssize(claim.edits.all()));
    if (!stillGains && !isOwnChoice)
        return;
    if (hasSaving && !candidate.savingNs)
        candidate.savingNs = m_replay.savingOf(claim.edits);
    candidate.worth = worthOf(candidate.savingNs.value_or(candidate.gainNs));
    candidate.needsEarlierFixes = candidate.worth == Worth::Nothing;
    if (candidate.needsEarlierFixes) {
        // A few occurrences that cost the recorded run nothing are as likely to be chance.
        if (!stillGains || claim.count < policy::kManyRepeats)
            return;
        candidate.worth = Worth::Note;
    }
    if (hasSaving && !m_replay.evidence().service.isEmpty())
        candidate.runSavingNs = m_replay.runSavingOf(claim.edits);
    m_kept.add(open);
    m_keptSavingNs = candidate.savingWithKeptNs;
    m_coverage.add(claim);
    m_selected.push_back(std::move(candidate));
}

int64_t weightOf(const Selected& selected)
{
    const ChangeKind kind = selected.claim.remedy->kind;
    const bool isPaidOnce =
        selected.location.part != Part::Steady || kind == ChangeKind::WarmUp || kind == ChangeKind::Cache;
    double weight = 1;
    if (isPaidOnce)
        weight *= policy::kPaidOnceWeight;
    if (stageOf(selected.claim) == Stage::UnknownSaving)
        weight *= policy::kUnpricedWeight;
    // A fix does not rank by what it would only gain after another.
    const int64_t aloneNs = selected.needsEarlierFixes ? selected.gainNs : selected.savingNs.value_or(selected.gainNs);
    return scaled(std::min(selected.gainNs, aloneNs), weight);
}

} // namespace gapline
