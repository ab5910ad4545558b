#include "model/kernel/tuning.h"

#include "model/base/statistics.h"

namespace gapline {

void Tuning::holdFloorToMeasured()
{
    if (!lines.roofline)
        return;
    double leastShare = 1;
    const auto note = [&](const GroupTrial& trial) {
        if (trial.hasSameOutput())
            leastShare = std::min(leastShare, ratio(trial.ns, baseline.ns));
    };
    std::ranges::for_each(candidates, note);
    std::ranges::for_each(rewrites.alone, note, &RewrittenKernel::trial);
    if (rewrites.kernelOnly)
        note(rewrites.kernelOnly->trial);
    if (rewrites.withHost)
        note(rewrites.withHost->trial);
    for (const KernelProblem& problem : lines.problems) {
        if (problem.hasSameOutput && !problem.streamNs)
            leastShare = std::min(leastShare, 1 - problem.savedShare);
    }
    lines.roofline->holdToMeasured(leastShare);
}

} // namespace gapline
