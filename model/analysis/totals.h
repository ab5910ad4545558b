#pragma once

#include "model/analysis/dependencies.h"
#include "model/base/statistics.h"

namespace gapline {

/// The calls of one function, the launches of one kernel, or the transfers of one type.
struct Total {
    std::string name;
    Index key = 0;             ///< The function, or the name of the kernel or the type.
    Index geometry = kNoIndex; ///< Only where kernels are told apart by their work size.
    int64_t count = 0;
    int64_t timedCount = 0; ///< Those that were measured, which the times below cover.
    int64_t estimatedCount = 0;
    int64_t expectedNs = 0; ///< Of those.
    int64_t totalNs = 0;
    int64_t medianNs = 0;
    int64_t p99Ns = 0;
    int64_t maxNs = 0;
    double deviationNs = 0;
    int64_t blockedNs = 0; ///< Of a function's total, what it spent waiting for the device.
    int64_t bytes = 0;
    int64_t timedBytes = 0; ///< Of those that were measured, for a rate.
    int64_t errorCount = 0;
    Index longest = kNoIndex; ///< A call or a command.
    Index example = kNoIndex; ///< Of commands: the longest of the build with the most time, or any if none has times.

    int64_t meanNs() const { return timedCount > 0 ? totalNs / timedCount : 0; }
    /// With the estimated ones. Those without times count for nothing.
    int64_t estimatedNs() const;
};

/// Each list has the largest estimate first.
struct Totals {
    std::vector<Total> functions;
    std::vector<Total> kernels;
    std::vector<Total> kernelsBySize;
    std::vector<Total> transfers;
};

/// When a command counts as having happened, for choosing those of a range.
int64_t momentOf(const Trace& trace, const Command& command);

/// Of the calls and commands that start in the range.
Totals sumTotals(const Trace& trace, const Dependencies& dependencies, const TimeRange& range = {},
                 const Job& job = {});

/// "1024 × 1024 in groups of 16 × 16".
std::string describeGeometry(const Geometry& geometry);

} // namespace gapline
