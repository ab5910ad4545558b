#pragma once

#include "model/timeline/timeline.h"

namespace gapline {

/// Where lanes and their rows lie, in pixels from the top of the first lane.
class LaneLayout {
public:
    struct Band {
        int top = 0;
        int height = 0;
    };

    LaneLayout() = default;
    LaneLayout(const std::vector<Lane>& lanes, int textHeight);

    int height() const { return m_tops.back(); }
    Band lane(size_t lane) const { return {m_tops[lane], m_tops[lane + 1] - m_tops[lane]}; }
    /// The part of a row that its slices fill.
    Band row(size_t lane, size_t row) const;

    /// The number of lanes if `y` is below them all.
    size_t laneAt(int y) const;
    size_t rowAt(size_t lane, int y) const;

    /// Whether the lane opens a thread, a queue or a device's gaps, and so has a line above it.
    bool opensTrack(size_t lane) const { return m_lanes[lane].padding > 0; }

private:
    struct Metrics {
        int padding = 0;
        int rowHeight = 0;
        int rowCount = 0;
    };

    std::vector<int> m_tops{0};
    std::vector<Metrics> m_lanes;
};

} // namespace gapline
