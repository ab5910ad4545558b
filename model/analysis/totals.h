#pragma once

#include "model/trace.h"

namespace gapline {

/// The calls of one function, the launches of one kernel, or the transfers of one type.
struct Total {
    Index name = 0;
    int64_t count = 0;
    int64_t timedCount = 0; ///< Those that the times and bytes below cover.
    int64_t totalNs = 0;
    int64_t maxNs = 0;
    int64_t bytes = 0;
    int64_t errorCount = 0;

    int64_t meanNs() const { return timedCount > 0 ? totalNs / timedCount : 0; }
};

/// Each list has the largest total first.
struct Totals {
    std::vector<Total> functions;
    std::vector<Total> kernels;
    std::vector<Total> transfers;
    int64_t tracerNs = 0; ///< The tracer's recorded work, summed over threads.
};

Totals sumTotals(const Trace& trace);

} // namespace gapline
