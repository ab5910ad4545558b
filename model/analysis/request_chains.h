#pragma once

// A handler that awaits something between two commands, or passes its work to another thread, waits for work twice in
// one request. A client that sends two kinds of request in turn looks the same, so neither reading is taken for a fact.

#include "model/analysis/service.h"

namespace gapline {

/// What tells requests apart. Steps can share a line, if a helper function enqueues for all of them.
struct RequestKind {
    Index site = 0;          ///< Of the first command.
    Index kernel = kNoIndex; ///< The name of the first kernel, if there is one.

    auto operator<=>(const RequestKind&) const = default;
};

/// The kinds of request, and the chains in which each comes once.
struct RequestChains {
    std::vector<RequestKind> kinds; ///< In the order of a chain.
    int64_t count = 0;              ///< Zero if the kinds do not take turns, or if they cannot be paired.
    int64_t medianNs = 0;           ///< From the start of a chain's first request to the end of its last.
    int64_t slowestNs = 0;
};

/// Nothing if the requests are of one kind.
std::optional<RequestChains> findRequestChains(const Trace& trace, const Service& service);

} // namespace gapline
