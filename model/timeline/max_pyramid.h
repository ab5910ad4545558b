#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace gapline {

/// Finds the largest of any range of a growing sequence in logarithmic time. It holds positions only: `valueAt`
/// gives the value at a position.
class MaxPyramid {
public:
    static constexpr size_t kFanOut = 32;

    /// Call it once for each new position, in order from 0.
    template <class ValueAt>
    void append(size_t position, ValueAt valueAt)
    {
        size_t count = position + 1;
        for (size_t level = 0; count % kFanOut == 0; ++level, count /= kFanOut) {
            size_t best = positionAt(level, count - kFanOut);
            scan(level, count - kFanOut, count, best, valueAt);
            if (level == m_levels.size())
                m_levels.emplace_back();
            m_levels[level].push_back(static_cast<uint32_t>(best));
        }
    }

    /// The position of the largest value in [first, end), which must not be empty.
    template <class ValueAt>
    size_t largest(size_t first, size_t end, ValueAt valueAt) const
    {
        size_t best = first;
        for (size_t level = 0; first < end; ++level) {
            const size_t firstBlock = (first + kFanOut - 1) / kFanOut;
            const size_t endBlock = end / kFanOut;
            if (firstBlock >= endBlock) {
                scan(level, first, end, best, valueAt);
                break;
            }
            scan(level, first, firstBlock * kFanOut, best, valueAt);
            scan(level, endBlock * kFanOut, end, best, valueAt);
            first = firstBlock;
            end = endBlock;
        }
        return best;
    }

private:
    size_t positionAt(size_t level, size_t i) const { return level == 0 ? i : m_levels[level - 1][i]; }

    template <class ValueAt>
    void scan(size_t level, size_t first, size_t end, size_t& best, ValueAt valueAt) const
    {
        auto bestValue = valueAt(best);
        for (size_t i = first; i < end; ++i) {
            const size_t position = positionAt(level, i);
            if (const auto value = valueAt(position); value > bestValue) {
                best = position;
                bestValue = value;
            }
        }
    }

    std::vector<std::vector<uint32_t>> m_levels;
};

} // namespace gapline
