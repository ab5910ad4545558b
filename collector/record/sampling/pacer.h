#pragma once

#include <cstdint>
#include <random>

namespace gapline {

/// Says when samplers are to tick. One thread uses it, and its CPU time counts as the cost of the ticks.
class Pacer {
public:
    explicit Pacer(uint32_t hz);

    int64_t periodNs() const { return m_periodNs; }
    int64_t dueNs() const { return m_dueNs; }
    /// Sets the next time, after ticks that began at this one.
    void advance(int64_t startNs);

private:
    int64_t m_periodNs;
    int64_t m_dueNs = 0;
    int64_t m_usedCpuNs = 0;
    int64_t m_lastCostNs = 0;
    std::minstd_rand m_random;
};

} // namespace gapline
