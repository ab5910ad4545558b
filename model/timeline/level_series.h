#pragma once

#include "model/timeline/slice_row.h"

namespace gapline {

/// A quantity that changes in steps: how many of a queue's commands wait, or how much memory is alive.
class LevelSeries {
public:
    struct Change {
        int64_t ns = 0;
        int64_t amount = 0;
    };

    struct Step {
        int64_t startNs = 0;
        int64_t endNs = 0;
        int64_t level = 0;
    };

    LevelSeries() = default;
    /// In any order. The level starts at zero.
    explicit LevelSeries(std::vector<Change> changes);

    int64_t peak() const { return m_peak; }

    /// The highest level in [fromNs, toNs].
    int64_t peakIn(int64_t fromNs, int64_t toNs) const;

    /// Each bucket's peak, with equal neighbours joined and zeros left out.
    std::vector<Step> stepsIn(const VisibleRange& range) const;

private:
    std::vector<Change> m_levels; ///< Each holds from its time until the next.
    MaxPyramid m_largest;
    int64_t m_peak = 0;
};

} // namespace gapline
