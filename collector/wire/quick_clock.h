#pragma once

#include "collector/wire/clock.h"

#include <algorithm>

namespace gapline::wire {

/// The host clock at a fraction of its price, for the calls that a program makes most often.
///
/// It counts processor ticks from a true reading that is at most some microseconds old. It never runs backwards, and
/// is behind the true clock by less than a microsecond but not ahead of it. One belongs to one thread, and may be used
/// only where the kernel's own clock counts those ticks.
class QuickClock {
public:
    int64_t nowNs()
    {
        const uint64_t ticks = readTicks() - m_anchorTicks;
        const int64_t ns = ticks < m_window ? m_anchorNs + static_cast<int64_t>((ticks * m_scale) >> kShift) : anchor();
        return m_lastNs = std::max(m_lastNs, ns);
    }

    /// The latest time that it has given or been passed.
    int64_t lastNs() const { return m_lastNs; }

    /// Call it with each true reading on this thread, so that no later time lies before that one.
    int64_t pass(int64_t trueNs) { return m_lastNs = trueNs; }

private:
    static constexpr int kShift = 24;
    static constexpr uint64_t kWindowTicks = 1 << 16;
    static constexpr uint64_t kMostAnchorTicks = 1000; // A reading that took longer was interrupted.
    static constexpr int64_t kLeastBaseNs = 2'000'000;
    static constexpr double kCaution = 0.998; // NTP changes the true clock's rate by up to a thousandth.

    static uint64_t readTicks()
    {
#ifdef __x86_64__
        return __builtin_ia32_rdtsc();
#else
        return static_cast<uint64_t>(wire::nowNs());
#endif
    }

    [[gnu::noinline]] int64_t anchor()
    {
        const uint64_t beforeTicks = readTicks();
        m_anchorNs = wire::nowNs();
        m_anchorTicks = readTicks();
        const bool isSharp = m_anchorTicks - beforeTicks < kMostAnchorTicks;
        if (isSharp && m_anchorNs - m_baseNs >= kLeastBaseNs) {
            if (m_baseNs != 0 && m_anchorTicks > m_baseTicks)
                m_scale = static_cast<uint64_t>(kCaution * (1 << kShift) * static_cast<double>(m_anchorNs - m_baseNs) /
                                                static_cast<double>(m_anchorTicks - m_baseTicks));
            m_baseNs = m_anchorNs;
            m_baseTicks = m_anchorTicks;
        }
        m_window = isSharp && m_scale != 0 ? kWindowTicks : 0;
        return m_anchorNs;
    }

    uint64_t m_anchorTicks = 0;
    int64_t m_anchorNs = 0;
    uint64_t m_window = 0;
    uint64_t m_scale = 0; ///< Nanoseconds a tick, shifted.
    int64_t m_lastNs = 0;
    uint64_t m_baseTicks = 0; ///< An older reading, against which the scale is measured.
    int64_t m_baseNs = 0;
};

} // namespace gapline::wire
