#include "model/compare/comparison.h"

#include "model/compare/compared_run.h"
#include "model/compare/explanations.h"
#include "model/compare/summary.h"

#include <fmt/format.h>

namespace gapline {
namespace {

/// The round, the work and the run, as far as both runs have them.
std::vector<const Change*> figuresOf(const Lengths& lengths)
{
    std::vector<const Change*> figures;
    if (lengths.round)
        figures.push_back(&*lengths.round);
    if (lengths.areSlices)
        return figures;
    if (lengths.warmWork.beforeNs > 0 && lengths.warmWork.afterNs > 0)
        figures.push_back(&lengths.warmWork);
    figures.push_back(&lengths.warmRun);
    return figures;
}

} // namespace

Comparison::Comparison(const Profile& before, const Profile& after)
    : Comparison(ComparedRun(before, after), ComparedRun(after, before))
{
}

Comparison::Comparison(const ComparedRun& before, const ComparedRun& after)
    : Lengths(before, after), TimeChanges(before, after, *this), Conditions(before.profile, after.profile),
      failure(findRunFailure(before.profile, after.profile)), workload(before, after, *this), counts(before, after),
      problems(before, after, *this), outcome(judge()),
      findings(explainKernelChanges(before.profile, after.profile, kernels)), grownCounts(counts.describeGrowth())
{
    // A run that failed has lost its problems with its work.
    if (hasFailed()) {
        problems.fixed.clear();
        grownCounts.insert(grownCounts.begin(), fmt::format("The runs cannot be compared, because {}.", failure->text));
    }
    const std::string explainingRule = findings.empty() ? "" : findings.front().rule;
    for (const Finding& finding : problems.addedFindings) {
        if (finding.rule != explainingRule)
            findings.push_back(finding);
    }
    headline = describeOutcome(*this);
    details = describeDetails(*this);
}

Comparison::Outcome Comparison::judge() const
{
    if (failure)
        return NotComparable;
    const std::vector<const Change*> figures = figuresOf(*this);
    const bool isAnyFaster = std::ranges::any_of(figures, &Change::isFaster);
    if (areSlices && round->isSlower())
        return Slower;
    if (areSlices)
        return isAnyFaster ? Faster : NoChange;
    // The whole run is what the user waits for, so nothing makes up for it.
    if (warmRun.isSlower())
        return Slower;
    if (std::ranges::any_of(figures, &Change::isSlower))
        return isAnyFaster ? Mixed : Slower;
    if (!isAnyFaster)
        return NoChange;
    const bool isSameRoundFaster = round && round->isFaster() && workload.isSameRound;
    if (workload.isLess && !isSameRoundFaster)
        return LessWork;
    return warmRun.deltaNs() < 0 ? Faster : FasterInPart;
}

const Change& Comparison::lead() const
{
    const std::vector<const Change*> figures = figuresOf(*this);
    if (outcome == NotComparable)
        return warmRun;
    if (areSlices)
        return *round;
    // A median that has moved while the loop has not would only confuse.
    if (outcome == NoChange)
        return round && round->isWithin(kUnsteadyShare) ? *round : warmRun;
    const bool isLoss = outcome == Slower || outcome == Mixed;
    return **std::ranges::find_if(figures, isLoss ? &Change::isSlower : &Change::isFaster);
}

const Change* Comparison::findSlowerBy(double percent) const
{
    const auto exceeds = [&](const Change& change) { return 100 * ratio(change.deltaNs(), change.beforeNs) > percent; };
    if (areSlices)
        return round->isSlower() && exceeds(*round) ? &*round : nullptr;
    // Fewer rounds must not hide slower ones. With as many or more, the work shows them.
    const bool hasFewerRounds = round && workload.isSameRound && workload.isLess;
    if (hasFewerRounds && round->isSlower() && exceeds(*round))
        return &*round;
    const bool isRunOnlyFigure = warmWork.beforeNs == 0 && !warmRun.isUnknown;
    if (exceeds(warmRun) && (!warmRun.isNoise || isRunOnlyFigure))
        return &warmRun;
    return exceeds(warmWork) && !warmWork.isUnknown ? &warmWork : nullptr;
}

} // namespace gapline
