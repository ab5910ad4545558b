#pragma once

// What the transfers of a trace show of the host's memory.

#include "model/findings/rule_context.h"

#include <map>

namespace gapline {

/// The addresses that some transfers have touched, in each process.
class HostRanges {
public:
    explicit HostRanges(const Trace& trace) : m_trace(trace) {}

    void add(const Command& transfer);
    bool overlaps(const Command& transfer) const;
    void clear() { m_ends.clear(); }

private:
    using Address = std::pair<Index, uint64_t>; ///< With its process.

    Address startOf(const Command& transfer) const;
    Address endOf(const Command& transfer) const;

    const Trace& m_trace;
    std::map<Address, Address> m_ends; ///< By their starts. No two ranges overlap.
};

/// The reads of one line into memory without pages, after its first.
struct ColdReads {
    std::vector<Index> commands;
    int64_t refaultedCount = 0; ///< At addresses that an earlier read had filled, so the program had given those back.
};

/// By site, where there are several. The slices of one array are left out, since each has to take its page faults.
std::map<Index, ColdReads> findColdReads(const Trace& trace);

} // namespace gapline
