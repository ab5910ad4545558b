#pragma once

#include <cstdint>
#include <optional>

namespace gapline {

/// Measures what other programs take of the cores that this process may use, from the scheduler's counters.
class LoadMeter {
public:
    /// Starts to measure.
    LoadMeter();

    /// Their share since the start, from 0 to 1. This process and the children that it has waited for do not count.
    /// Nothing if the counters cannot be read, or if too few of their ticks have passed.
    std::optional<double> otherShare() const;

private:
    struct Reading {
        double allSeconds = 0;
        double busySeconds = 0;
        double ownSeconds = 0;
    };

    static Reading read();

    Reading m_start;
};

} // namespace gapline
