#pragma once

#include "model/timeline/slice_row.h"

namespace gapline {

/// How many of a queue's commands are waiting, over time.
class DepthSeries {
public:
    struct Step {
        int64_t startNs = 0;
        int64_t endNs = 0;
        uint32_t depth = 0;
    };

    DepthSeries() = default;
    /// The times at which commands began to wait, and at which they stopped, each in any order.
    DepthSeries(std::vector<int64_t> beginsNs, std::vector<int64_t> endsNs);

    uint32_t peak() const { return m_peak; }

    /// The largest depth in [fromNs, toNs].
    uint32_t peakIn(int64_t fromNs, int64_t toNs) const;

    /// Each bucket's peak, with equal neighbours joined and zeros left out.
    std::vector<Step> stepsIn(const VisibleRange& range) const;

private:
    std::vector<int64_t> m_timesNs;
    std::vector<uint32_t> m_depths; ///< From each time until the next.
    MaxPyramid m_largest;
    uint32_t m_peak = 0;
};

} // namespace gapline
