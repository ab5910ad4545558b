#include "model/query/shown_findings.h"

namespace gapline {

std::vector<Finding> listFindings(const Profile& profile, const Analysis* excerpt, const Comparison* comparison)
{
    std::vector<Finding> list;
    for (const Finding& compared :
         comparison && !excerpt ? std::span(comparison->findings) : std::span<const Finding>()) {
        const auto isSame = [&](const Finding& own) {
            return !compared.isInEarlierRun && own.rule == compared.rule && own.site == compared.site;
        };
        if (std::ranges::none_of(profile.findings, isSame))
            list.push_back(compared);
    }
    const std::vector<Finding>& own = profile.shown(excerpt).findings;
    list.insert(list.end(), own.begin(), own.end());
    return list;
}

EventSet eventsOf(const Finding& finding)
{
    EventSet set{finding.title};
    for (const Occurrence& occurrence : finding.occurrences)
        set.add(occurrence.item);
    set.hasOnlyWorst = finding.occurrences.size() == Finding::kMostShownOccurrences;
    return set;
}

} // namespace gapline
