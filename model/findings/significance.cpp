#include "model/findings/significance.h"

#include "model/analysis/policy.h"
#include "model/findings/rule_context.h"

namespace gapline {
namespace {

/// What a change has to gain to be reported, and to be a problem.
struct Limits {
    double shareOfWork = policy::kLittleShare;
    double shareOfRun = policy::kNegligibleShare;
    int64_t costNs = policy::kLeastCostNs;
    int64_t problemNs = 0;
};

Limits limitsOf(ChangeKind kind)
{
    using namespace policy;
    switch (kind) {
    case ChangeKind::LocalEdit:
        return {.shareOfWork = kLocalEditShare};
    case ChangeKind::Rework:
        return {};
    case ChangeKind::Redesign:
        return {.problemNs = kNoticeableNs};
    case ChangeKind::WarmUp:
        return {.problemNs = kSlowStartNs};
    case ChangeKind::Cache:
        return {.shareOfWork = kLocalEditShare,
                .shareOfRun = kLargeShare,
                .costNs = kSlowBuildNs,
                .problemNs = kSlowStartNs};
    case ChangeKind::SparesCore:
        return {.shareOfWork = kMostShare, .costNs = kSlowBuildNs};
    case ChangeKind::MayNotFit:
        return {.shareOfWork = kSomeShare, .problemNs = kNoticeableNs};
    case ChangeKind::None:
        break;
    }
    return {.shareOfWork = kLargeShare};
}

} // namespace

Significance::Significance(const Evidence& evidence, const RunLedger& ledger)
    : m_evidence(evidence), m_runNs(ledger.within().untracedNs()), m_workNs(ledger.within(evidence.work).untracedNs())
{
    if (m_workNs == 0)
        m_workNs = m_runNs;
    for (const Part& part : evidence.parts) {
        m_partsNs.push_back(ledger.within(part.range).untracedNs());
        if (part.kind == Part::Steady)
            m_longestLoopNs = std::max(m_longestLoopNs, m_partsNs.back());
    }
}

Location Significance::locate(const Pattern& pattern) const
{
    const std::vector<Part>& parts = m_evidence.parts;
    if (parts.empty())
        return {};
    std::vector<int64_t> weights = pattern.nsByPart;
    if (weights.empty()) {
        weights.resize(parts.size());
        for (const auto& [item, costNs] : pattern.occurrences) {
            const Part* part = partAt(parts, momentOf(m_evidence, item));
            addTo(weights[static_cast<size_t>(part - parts.data())], std::max<int64_t>(costNs, 1));
        }
    }
    int64_t total = 0;
    for (const int64_t weight : weights)
        addTo(total, weight);
    auto main = static_cast<size_t>(std::ranges::max_element(weights) - weights.begin());
    // A few cold rounds can outweigh the rest of a short loop, which is still where the pattern is.
    if (parts[main].kind == Part::WarmUp && main + 1 < parts.size() && parts[main + 1].kind == Part::Steady &&
        policy::isSome(weights[main + 1], total))
        ++main;
    if (parts[main].kind != Part::Steady)
        return {.part = parts[main].kind, .where = &parts[main]};
    return {Part::Steady, m_partsNs[main], ratio(weights[main], total), &parts[main]};
}

bool Significance::isWorthPricing(const Claim& claim, const Location& location) const
{
    return claim.costNs >= limitsOf(claim.remedy->kind).costNs &&
           worthOf(claim.costNs, claim, location) != Worth::Nothing;
}

Worth Significance::worthOf(int64_t gainNs, const Claim& claim, const Location& location) const
{
    const Limits limits = limitsOf(claim.remedy->kind);
    const double shareOfWork = ratio(gainNs, m_workNs);
    const bool isBeyondSetUp = !claim.mayBeSetUp || policy::isMost(gainNs, m_workNs);
    // A service starts once, and then runs for as long as it is needed.
    const bool isPaidOnce = !m_evidence.service.isEmpty() && location.part == Part::StartUp;
    const bool isEnoughForProblem = claim.isConclusive && isBeyondSetUp && !isPaidOnce && gainNs >= limits.problemNs;
    // A service starts once and serves for good, so its start-up does not dwarf what its requests could gain.
    const bool isInRequests = location.loopNs > 0 && location.where->hasRequests;
    const bool helpsRequests = isInRequests && ratio(location.inLoop(gainNs), location.loopNs) >= limits.shareOfWork;
    if (helpsRequests)
        return isEnoughForProblem ? Worth::Problem : Worth::Note;
    if (shareOfWork >= limits.shareOfWork && ratio(gainNs, m_runNs) >= limits.shareOfRun)
        return isEnoughForProblem ? Worth::Problem : Worth::Note;

    // Users lengthen loops, so one is judged on its own terms too.
    const int64_t inLoopNs = location.inLoop(gainNs);
    if (ratio(inLoopNs, m_longestLoopNs) < std::max(limits.shareOfWork, policy::kLittleShare))
        return Worth::Nothing;
    const bool isMainLoop = location.loopNs == m_longestLoopNs && !policy::isLittle(location.loopNs, m_workNs);
    return isEnoughForProblem && isMainLoop && inLoopNs >= policy::kNoticeableNs ? Worth::Problem : Worth::Note;
}

} // namespace gapline
