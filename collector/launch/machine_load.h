#pragma once

#include <cstdint>
#include <functional>
#include <optional>

namespace gapline {

/// Measures what other programs take of the cores that this process may use, from the scheduler's counters.
class LoadMeter {
public:
    /// The processor time so far of children that are still running. The system counts a child only once it has ended.
    using LiveChildrenNs = std::function<int64_t()>;

    /// Starts to measure.
    explicit LoadMeter(LiveChildrenNs liveChildrenNs = {});

    /// Their share since the start, from 0 to 1. This process and its children do not count.
    /// Nothing if the counters cannot be read, or if too few of their ticks have passed.
    std::optional<double> otherShare() const;

private:
    struct Reading {
        double allSeconds = 0;
        double busySeconds = 0;
        double ownSeconds = 0;
    };

    Reading read() const;

    LiveChildrenNs m_liveChildrenNs;
    Reading m_start;
};

} // namespace gapline
