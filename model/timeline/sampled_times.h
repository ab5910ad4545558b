#pragma once

#include "model/trace/trace.h"

namespace gapline {

/// Writes sums of samples with the digits that so many samples can tell. The error of a count of n is about its root.
class SampledTimes {
public:
    /// For samples that are this far apart.
    explicit SampledTimes(int64_t periodNs = 1) : m_periodNs(periodNs) {}
    explicit SampledTimes(const Trace& trace);

    /// "~23 ms".
    std::string format(int64_t ns) const;
    /// In whole percent, unless the samples tell more.
    std::string formatShare(int64_t ns, int64_t wholeNs) const;

private:
    double errorOf(int64_t ns) const;

    int64_t m_periodNs;
};

} // namespace gapline
