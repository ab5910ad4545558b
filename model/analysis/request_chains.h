#pragma once

// A handler that awaits something between two commands, or passes its work to another thread, waits for work twice in
// one request. A client that sends two kinds of request in turn looks the same, so neither reading is taken for a fact.

#include "model/analysis/service.h"

namespace gapline {

/// Requests of several kinds, of which each comes once after the one before it.
struct RequestChains {
    std::vector<Index> sites; ///< Of each kind's first command, in their order.
    int64_t count = 0;
    int64_t medianNs = 0; ///< From the start of the first request to the end of the last.
    int64_t slowestNs = 0;
};

/// Nothing if the requests are of one kind, or if their kinds do not take turns.
std::optional<RequestChains> findRequestChains(const Trace& trace, const Service& service);

} // namespace gapline
