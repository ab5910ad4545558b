#include "model/analysis/request_chains.h"

#include "model/analysis/policy.h"

#include <functional>
#include <map>

namespace gapline {
namespace {

struct RequestsOfKind {
    RequestKind kind;
    std::vector<TimeRange> ranges;
};

RequestKind kindOf(const Trace& trace, const ServiceRequest& request)
{
    RequestKind kind{.site = trace.calls[request.firstEnqueue].site};
    const int64_t last = std::min<int64_t>(request.lastCall, request.firstEnqueue + policy::kLongestSearch);
    for (Index i = request.firstEnqueue; i <= last && kind.kernel == kNoIndex; ++i) {
        const Call& call = trace.calls[i];
        if (call.thread == request.thread && call.hasCommand &&
            trace.commands[call.command()].kind() == CommandKind::Kernel)
            kind.kernel = trace.commands[call.command()].name;
    }
    return kind;
}

std::vector<RequestsOfKind> recurringKindsOf(const Trace& trace, const Service& service)
{
    std::map<RequestKind, std::vector<TimeRange>> byKind;
    for (const ServiceRequest& request : service.requests)
        byKind[kindOf(trace, request)].push_back(request.range);
    std::vector<RequestsOfKind> kinds;
    for (auto& [kind, ranges] : byKind) {
        if (std::ssize(ranges) >= policy::kLeastRepeats)
            kinds.push_back({kind, std::move(ranges)});
    }
    return kinds;
}

int64_t firstStartOf(const RequestsOfKind& requests)
{
    return requests.ranges.front().startNs;
}

/// The last chain may be cut short, and a few may overlap the next.
bool takeTurns(const RequestsOfKind& earlier, const RequestsOfKind& later)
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
    std::vector<RequestsOfKind> kinds = recurringKindsOf(trace, service);
    if (kinds.size() <= 1)
        return std::nullopt;
    std::ranges::sort(kinds, {}, firstStartOf);
    RequestChains chains;
    for (const RequestsOfKind& requests : kinds)
        chains.kinds.push_back(requests.kind);
    // Any number of chains may be under way when a slice begins, so its steps cannot be paired.
    const bool hasUnseenSteps = trace.firstPauseNs < service.requests.back().range.startNs;
    if (hasUnseenSteps || std::ranges::adjacent_find(kinds, std::not_fn(takeTurns)) != kinds.end())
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
