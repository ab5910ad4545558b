#include "model/analysis/request_chains.h"

#include "model/analysis/policy.h"

#include <functional>
#include <map>

namespace gapline {
namespace {

/// The requests whose first command has one site.
struct RequestKind {
    Index site = 0;
    std::vector<TimeRange> ranges;
    std::vector<int64_t> lullsNs; ///< Before each, in which no request was under way.
};

std::vector<RequestKind> recurringKindsOf(const Trace& trace, const Service& service)
{
    std::map<Index, RequestKind> bySite;
    int64_t overNs = service.range.startNs;
    for (const ServiceRequest& request : service.requests) {
        const Index site = trace.calls[request.firstEnqueue].site;
        RequestKind& kind = bySite[site];
        kind.site = site;
        kind.ranges.push_back(request.range);
        kind.lullsNs.push_back(std::max<int64_t>(0, request.range.startNs - overNs));
        overNs = std::max(overNs, request.range.endNs);
    }
    std::vector<RequestKind> kinds;
    for (auto& [site, kind] : bySite) {
        if (std::ssize(kind.ranges) >= policy::kLeastRepeats)
            kinds.push_back(std::move(kind));
    }
    return kinds;
}

/// A slice can begin in the middle of a chain, so the first whole one is taken to begin after the longest lull.
void dropBrokenChain(std::vector<RequestKind>& kinds)
{
    const auto usualLullOf = [](const RequestKind& kind) { return median(kind.lullsNs); };
    const int64_t startNs = std::ranges::max_element(kinds, {}, usualLullOf)->ranges.front().startNs;
    for (RequestKind& kind : kinds)
        std::erase_if(kind.ranges, [&](const TimeRange& range) { return range.startNs < startNs; });
}

int64_t firstStartOf(const RequestKind& kind)
{
    return kind.ranges.empty() ? INT64_MAX : kind.ranges.front().startNs;
}

/// The last chain may be cut short, and a few may overlap the next.
bool takeTurns(const RequestKind& earlier, const RequestKind& later)
{
    const int64_t missingCount = std::ssize(earlier.ranges) - std::ssize(later.ranges);
    if (missingCount < 0 || missingCount > 1)
        return false;
    int64_t overlapCount = 0;
    for (size_t i = 0; i < later.ranges.size(); ++i) {
        if (later.ranges[i].startNs < earlier.ranges[i].startNs)
            return false;
        if (i + 1 < earlier.ranges.size() && earlier.ranges[i + 1].startNs < later.ranges[i].startNs)
            ++overlapCount;
    }
    return !policy::isMost(overlapCount, std::ssize(later.ranges));
}

} // namespace

std::optional<RequestChains> findRequestChains(const Trace& trace, const Service& service)
{
    std::vector<RequestKind> kinds = recurringKindsOf(trace, service);
    if (kinds.size() <= 1)
        return std::nullopt;
    if (trace.firstPauseNs <= service.range.startNs)
        dropBrokenChain(kinds);
    std::ranges::sort(kinds, {}, firstStartOf);
    RequestChains chains;
    for (const RequestKind& kind : kinds)
        chains.sites.push_back(kind.site);
    const bool areInTurn = std::ranges::adjacent_find(kinds, std::not_fn(takeTurns)) == kinds.end();
    if (!areInTurn || std::ssize(kinds.back().ranges) < policy::kLeastRepeats)
        return chains;

    std::vector<int64_t> lengthsNs;
    lengthsNs.reserve(kinds.back().ranges.size());
    for (size_t i = 0; i < kinds.back().ranges.size(); ++i)
        lengthsNs.push_back(kinds.back().ranges[i].endNs - kinds.front().ranges[i].startNs);
    chains.count = std::ssize(lengthsNs);
    chains.medianNs = median(lengthsNs);
    chains.slowestNs = std::ranges::max(lengthsNs);
    return chains;
}

} // namespace gapline
