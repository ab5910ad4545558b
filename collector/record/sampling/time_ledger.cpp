#include "collector/record/sampling/time_ledger.h"

#include <algorithm>

namespace gapline {

TimeLedger::Step TimeLedger::advance(const SchedulerReading& reading)
{
    const int64_t elapsedNs = std::max<int64_t>(0, reading.timeNs - m_last.timeNs);
    const int64_t waitNs = std::max<int64_t>(0, reading.waitNs - m_last.waitNs);
    const int64_t turns = reading.turns - m_last.turns;
    const int64_t sleeps = reading.sleeps - m_last.sleeps;
    Step step{.runNs = std::max<int64_t>(0, reading.runNs - m_last.runNs)};

    m_unwoken += sleeps;
    const int64_t wakings = m_unwoken - (reading.isAwake ? 0 : 1);
    step.wakingNs = turns > 0 ? waitNs / turns * std::clamp<int64_t>(wakings, 0, turns) : 0;
    step.preemptedNs = waitNs - step.wakingNs;
    if (turns > 0)
        m_unwoken = reading.isAwake ? 0 : 1;

    m_owedNs += step.runNs + waitNs;
    // The counters leave out what a hypervisor takes, which is no sleep.
    if (!reading.isAwake || sleeps > 0)
        m_owedNs = std::max(m_owedNs, -2 * m_periodNs);
    if (reading.turns == 0)
        step.awakeNs = reading.isAwake ? elapsedNs : 0;
    else if (reading.isAwake && m_last.isAwake && sleeps == 0)
        step.awakeNs = elapsedNs;
    else
        step.awakeNs = std::clamp<int64_t>(m_owedNs + (reading.isAwake ? m_periodNs / 2 : 0), 0, elapsedNs);
    step.sleepingNs = elapsedNs - step.awakeNs;
    m_owedNs -= step.awakeNs;
    m_last = reading;
    return step;
}

} // namespace gapline
