#pragma once

// The lengths of a loop's rounds, or of a service's requests, as a distribution.

#include "model/trace/trace.h"

namespace gapline {

struct Round {
    TimeRange range{0, 0};
    int64_t number = 0; ///< From 1, with those of the warm-up. That of a request is one more than its index.
};

/// As traced. Rounds with a pause of the recording in them are left out.
struct RoundSpread {
    int64_t count = 0;
    int64_t medianNs = 0;
    std::optional<int64_t> p99Ns; ///< Nothing with so few rounds that it would only be the slowest.
    Round slowest;
    int64_t slowCount = 0;      ///< Those that take clearly longer than the median,
    int64_t slowExtraNs = 0;    ///< and what they take beyond it.
    std::vector<Round> slow;    ///< The slowest few of those, in that order, and the one at the 99th percentile.
    std::vector<Round> typical; ///< A few of about the median length, the nearest first.
    std::vector<Round> all;     ///< In order.
};

/// A request counts as slow sooner than a round does, since someone waits for each one.
RoundSpread spreadOfRounds(const Trace& trace, std::vector<Round> rounds, bool areRequests);

} // namespace gapline
