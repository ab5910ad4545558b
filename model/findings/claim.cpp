#include "model/findings/claim.h"

namespace gapline {

void Pattern::join(const Pattern& other)
{
    const auto append = [](auto& to, const auto& from) { to.insert(to.end(), from.begin(), from.end()); };
    append(sites, other.sites);
    append(occurrences, other.occurrences);
    append(mainItems, other.mainItems);
    append(stretches, other.stretches);
    append(hiddenCommands, other.hiddenCommands);
    append(neededWaits, other.neededWaits);
    append(ledgerRows, other.ledgerRows);
    edits.add(other.edits);
    removesTransfers |= other.removesTransfers;
    count += other.count;
    addTo(costNs, other.costNs);
    nsByPart.resize(std::max(nsByPart.size(), other.nsByPart.size()));
    for (size_t i = 0; i < other.nsByPart.size(); ++i)
        addTo(nsByPart[i], other.nsByPart[i]);
}

void Pattern::keepCostliest()
{
    // Of equals, the earlier one first.
    const auto isCostlier = [](const Occurrence& a, const Occurrence& b) {
        return std::pair(a.costNs, b.item.index) > std::pair(b.costNs, a.item.index);
    };
    if (occurrences.size() > Finding::kMostShownOccurrences) {
        const auto end = occurrences.begin() + Finding::kMostShownOccurrences;
        std::ranges::nth_element(occurrences, end, isCostlier);
        occurrences.erase(end, occurrences.end());
    }
    std::ranges::sort(occurrences, isCostlier);
}

} // namespace gapline
