#include "collector/record/sampling/pacer.h"

#include "collector/record/sampling/rates.h"
#include "collector/wire/clock.h"

#include <algorithm>
#include <utility>

namespace gapline {
namespace {

/// A little off the round number, so that perf does not keep step with a program's own timer.
constexpr int64_t kOffBeatNs = 1'013'700'000;
/// With many threads, the ticks get rarer before they take more than one part in this many of a core.
constexpr int64_t kCoreParts = 3;

} // namespace

Pacer::Pacer(uint32_t hz) : m_periodNs(kOffBeatNs / std::clamp<uint32_t>(hz, 1, kMostSamplingHz)) {}

void Pacer::advance(int64_t startNs)
{
    const int64_t usedNs = wire::readClockNs(CLOCK_THREAD_CPUTIME_ID);
    const int64_t costNs = usedNs - std::exchange(m_usedCpuNs, usedNs);
    // A rest after one costly tick, such as the first to read a large binary, would only widen the gap.
    const int64_t steadyCostNs = std::min(costNs, std::exchange(m_lastCostNs, costNs));
    const int64_t jitterNs = std::uniform_int_distribution<int64_t>(-m_periodNs / 4, m_periodNs / 4)(m_random);
    m_dueNs = startNs + std::max(m_periodNs + jitterNs, kCoreParts * steadyCostNs);
}

} // namespace gapline
