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

/// The reads into memory without pages at addresses that an earlier read had filled, in order. So the program had given
/// that memory back. A result that goes to new addresses and stays there has to take its page faults.
std::vector<Index> findRefaultedReads(const Trace& trace);

} // namespace gapline
