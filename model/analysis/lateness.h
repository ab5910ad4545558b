#pragma once

#include <algorithm>
#include <cstdint>

namespace gapline {

/// Tells jitter from a bias, in how much later than expected a series of moments came. Each alone is within the noise.
/// Jitter cancels out, and a command that has become a little longer does not.
class Lateness {
public:
    /// `lateNs` is negative for an early moment. Returns the part of it that jitter cannot explain.
    int64_t add(int64_t lateNs, int64_t noiseNs)
    {
        const int64_t sumNs = m_balanceNs + std::max(lateNs, -noiseNs);
        m_balanceNs = std::clamp(sumNs, -noiseNs, noiseNs);
        return std::clamp<int64_t>(sumNs - noiseNs, 0, std::max<int64_t>(lateNs, 0));
    }

private:
    int64_t m_balanceNs = 0;
};

} // namespace gapline
