#include "model/findings/lost_waits.h"

namespace gapline {
namespace {

std::vector<Index> callsRemovedBy(const Edits& edits)
{
    std::vector<Index> calls;
    for (const Edit& edit : edits.all()) {
        if (edit.kind == Edit::Remove)
            calls.push_back(edit.item);
    }
    std::ranges::sort(calls);
    return calls;
}

} // namespace

void explainLostWaits(FindingWriter& out)
{
    if (!out.claim.removesTransfers)
        return;
    WaitConditions conditions;
    WaitReasons requiredFor;
    bool losesWait = false;
    for (const WaitVerdict& verdict : judgeLostWaits(out.context.evidence, callsRemovedBy(out.claim.edits))) {
        // The program still has to get its results, so one wait stays at the end.
        if (verdict.reason == WaitReason::LastOfThread || verdict.reason == WaitReason::NoLaterWait)
            continue;
        losesWait = true;
        conditions.add(verdict.conditions);
        if (verdict.isRequired())
            requiredFor.add(verdict.reason);
    }
    if (!losesWait)
        return;
    if (!requiredFor.isEmpty())
        out.addCondition(fmt::format("a wait takes the transfer's place where one is required ({})",
                                     describeAlternatives(requiredFor)));
    conditions.addTo(out.finding.remedy.safety);
    out.addToRemedy("The host then no longer waits there for the commands before the transfer.");
    if (conditions.reasons.has(WaitReason::HoldsMemory))
        out.addToRemedy(kLimitQueuedMemory);
}

} // namespace gapline
