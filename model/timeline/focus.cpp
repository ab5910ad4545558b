#include "model/timeline/focus.h"

namespace gapline {
namespace {

/// A leak ranks among the problems, but says nothing of where the time goes.
const Finding* firstCostlyFinding(const Profile& profile)
{
    const auto found = std::find_if(profile.findings.begin(), profile.findings.end(), [](const Finding& finding) {
        return finding.isProminent() && finding.costNs > 0 && !finding.occurrences.empty();
    });
    return found != profile.findings.end() ? &*found : nullptr;
}

/// Of its median occurrence, since the worst is often a cold first one.
const Part* partOfFinding(const Profile& profile, const Finding& finding)
{
    const TimeRange extent = profile.extentOf(finding.occurrences[(finding.occurrences.size() - 1) / 2].item);
    return partAt(profile.parts, extent.startNs + extent.lengthNs() / 2);
}

} // namespace

const Part* mainLoopOf(const Profile& profile)
{
    const Finding* finding = firstCostlyFinding(profile);
    if (const Part* part = finding ? partOfFinding(profile, *finding) : nullptr; part && part->kind == Part::Steady)
        return part;
    return profile.longestLoop();
}

TimeRange focusOf(const Profile& profile)
{
    const TimeRange run{profile.trace.startNs, profile.trace.endNs};
    const Finding* finding = firstCostlyFinding(profile);
    const Part* part = finding ? partOfFinding(profile, *finding) : nullptr;
    if (part && part->kind == Part::Steady)
        return part->range;
    if (part && profile.extentOf(finding->occurrences[0].item).within(profile.work).isEmpty())
        return run;
    const Part* loop = mainLoopOf(profile);
    if (!part && loop && 4 * loop->range.lengthNs() >= profile.work.lengthNs())
        return loop->range;
    return profile.work.isEmpty() ? run : profile.work;
}

} // namespace gapline
