#include "model/findings/host_ranges.h"

#include "model/analysis/policy.h"

#include <ratio>

namespace gapline {

HostRanges::Address HostRanges::startOf(const Command& transfer) const
{
    return {m_trace.queues[transfer.queue].process, transfer.hostPointer};
}

HostRanges::Address HostRanges::endOf(const Command& transfer) const
{
    const auto [process, start] = startOf(transfer);
    const auto bytes = static_cast<uint64_t>(std::max<int64_t>(transfer.bytes, 1));
    return {process, start + std::min(bytes, UINT64_MAX - start)};
}

void HostRanges::add(const Command& transfer)
{
    if (transfer.hostPointer == 0)
        return;
    Address start = startOf(transfer);
    Address end = endOf(transfer);
    auto next = m_ends.upper_bound(end);
    while (next != m_ends.begin() && std::prev(next)->second >= start) {
        start = std::min(start, std::prev(next)->first);
        end = std::max(end, std::prev(next)->second);
        m_ends.erase(std::prev(next));
    }
    m_ends.emplace_hint(next, start, end);
}

bool HostRanges::overlaps(const Command& transfer) const
{
    const auto next = m_ends.lower_bound(endOf(transfer));
    return next != m_ends.begin() && std::prev(next)->second > startOf(transfer);
}

std::map<Index, ColdReads> findColdReads(const Trace& trace)
{
    HostRanges filled(trace);
    std::map<Index, uint64_t> lastEnds; // By site.
    std::map<Index, ColdReads> sites;
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Command& read = trace.commands[i];
        if (!policy::isSome(read.coldPercent, std::hecto::num))
            continue;
        const bool isRefaulted = filled.overlaps(read);
        filled.add(read);
        const uint64_t lastEnd =
            std::exchange(lastEnds[trace.siteOf(read)], read.hostPointer + static_cast<uint64_t>(read.bytes));
        if (lastEnd == 0 || (lastEnd == read.hostPointer && !isRefaulted))
            continue;
        ColdReads& reads = sites[trace.siteOf(read)];
        reads.commands.push_back(i);
        reads.refaultedCount += isRefaulted;
    }
    std::erase_if(sites, [](const auto& site) { return std::ssize(site.second.commands) < policy::kFewestSamples; });
    return sites;
}

} // namespace gapline
