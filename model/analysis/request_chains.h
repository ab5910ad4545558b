#pragma once

// A handler that awaits something between two commands, or passes its work to another thread, waits for work twice in
// one request. A client that sends two kinds of request in turn looks the same, so neither reading is taken for a fact.

#include "model/analysis/service.h"

namespace gapline {

/// The kinds of request, by the sites of their first commands, and the chains in which each comes once.
struct RequestChains {
    std::vector<Index> sites; ///< In the order of a chain.
    int64_t count = 0;        ///< Zero if the kinds do not take turns.
    int64_t medianNs = 0;     ///< From the start of a chain's first request to the end of its last.
    int64_t slowestNs = 0;
};

/// Nothing if the requests are of one kind.
std::optional<RequestChains> findRequestChains(const Trace& trace, const Service& service);

} // namespace gapline
