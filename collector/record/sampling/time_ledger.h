#pragma once

#include <cstdint>

namespace gapline {

/// The scheduler adds to a thread's counters when it switches or ticks, so they are exact only while it sleeps.
struct SchedulerReading {
    int64_t timeNs = 0;
    int64_t runNs = 0;
    int64_t waitNs = 0; ///< For a core.
    int64_t turns = 0;  ///< How often it has got a core. Zero on a kernel without these three counters.
    int64_t sleeps = 0;
    bool isAwake = true;
};

/// Divides the time between readings of a thread into awake and asleep. What one step gets wrong the next ones make up
/// for, so the totals are the scheduler's even if the readings come late.
class TimeLedger {
public:
    struct Step {
        int64_t awakeNs = 0;
        int64_t sleepingNs = 0;
        // What the counters have gained, which can be of earlier steps:
        int64_t runNs = 0;
        int64_t wakingNs = 0;    ///< Waiting for a core after a sleep,
        int64_t preemptedNs = 0; ///< and after losing one.
    };

    TimeLedger(const SchedulerReading& first, int64_t periodNs) : m_last(first), m_periodNs(periodNs) {}

    Step advance(const SchedulerReading& reading);
    const SchedulerReading& last() const { return m_last; }
    /// Awake time that later steps will take from their sleep. It is negative if they will add sleep.
    int64_t owedNs() const { return m_owedNs; }

private:
    SchedulerReading m_last;
    int64_t m_periodNs;
    int64_t m_owedNs = 0;  ///< Awake by the counters, and not yet in a step.
    int64_t m_unwoken = 0; ///< Sleeps that no turn has followed yet.
};

} // namespace gapline
