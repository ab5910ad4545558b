// Two sleeps in a row can trade some of their time if they are shorter than a tick, or if the thread often waits for a
// core. A sleep that a late tick has missed has no stack.

#include "collector/record/sampling/thread_sampler.h"

#include "model/base/statistics.h"

#include <numeric>

namespace gapline {
namespace {

/// A long sleep gets a sample each time that it has grown by one part in this many.
constexpr int64_t kSleepParts = 20;
constexpr int64_t kLongestSampleNs = 200'000'000;
/// The counter of a running thread is behind by up to a tick of the scheduler.
constexpr int64_t kLongestLagNs = 10'000'000;

bool hasTime(const HostSample& sample)
{
    return sample.runningNs + sample.runnableNs + sample.sleepingNs > 0;
}

} // namespace

ThreadSampler::ThreadSampler(pid_t pid, ThreadIds ids, const SamplingContext& context, Unwinder& unwinder)
    : m_ids(ids), m_context(context), m_periodNs(context.periodNs), m_unwinder(unwinder),
      m_files(pid, ids.outer, context.keptDescriptorsBelow),
      m_ledger(m_files.read().value_or(SchedulerReading()), m_periodNs), m_sleepStartNs(m_ledger.last().timeNs)
{
}

int ThreadSampler::startPerf()
{
    if (m_perf)
        return 0;
    m_perf.emplace(m_ids.outer, m_periodNs);
    return m_perf->isOpen() ? 0 : m_perf->error();
}

void ThreadSampler::flush(std::vector<HostSample>& samples)
{
    giveOutHeld(samples);
    giveOutSleepEnd(samples);
}

void ThreadSampler::endSleep(const SchedulerReading& before)
{
    const int64_t guessedNs = std::exchange(m_pending.sleepingNs, 0);
    m_held->sleepingNs += guessedNs;
    m_sleepEnd = SleepEnd{guessedNs, m_ledger.last().timeNs - before.timeNs};
}

/// The counters are exact while a thread sleeps, so the end of one sleep and the start of the next have a known sum.
/// Each lies within its step, and any such split is as likely as another. This takes the middle one.
void ThreadSampler::settleSleepEnd(int64_t stepNs, std::vector<HostSample>& samples)
{
    giveOutHeld(samples);
    const int64_t endNs = m_sleepEnd->guessedNs;
    const int64_t sumNs = std::max<int64_t>(0, endNs + m_pending.sleepingNs - m_ledger.owedNs());
    const int64_t mostNs = std::min(sumNs, m_sleepEnd->longestNs);
    const int64_t leastNs = std::clamp<int64_t>(sumNs - stepNs, 0, mostNs);
    const int64_t settledNs = std::min(std::midpoint(leastNs, mostNs), endNs + m_pending.sleepingNs);
    m_pending.sleepingNs += endNs - settledNs;
    m_sleepEnd->sample->sleepingNs += settledNs - endNs;
    giveOutSleepEnd(samples);
}

void ThreadSampler::giveOutSleepEnd(std::vector<HostSample>& samples)
{
    if (m_sleepEnd && hasTime(*m_sleepEnd->sample))
        samples.push_back(std::move(*m_sleepEnd->sample));
    m_sleepEnd.reset();
}

void ThreadSampler::giveOutHeld(std::vector<HostSample>& samples)
{
    if (m_sleepEnd && !m_sleepEnd->sample)
        m_sleepEnd->sample = std::move(m_held);
    else if (m_held && hasTime(*m_held))
        samples.push_back(std::move(*m_held));
    m_held.reset();
    if (m_lastRun)
        samples.push_back(*std::exchange(m_lastRun, {}));
}

void ThreadSampler::hold(HostSample sample, std::vector<HostSample>& samples)
{
    giveOutHeld(samples);
    m_held = std::move(sample);
}

void ThreadSampler::giveAwakeTime(HostSample& sample)
{
    m_pending.preemptedNs += std::exchange(m_pending.wakingNs, 0);
    const int64_t runnableNs = std::min(m_pending.preemptedNs, m_pending.awakeNs);
    sample.runnableNs += runnableNs;
    sample.runningNs += std::exchange(m_pending.awakeNs, 0) - runnableNs;
    m_pending.preemptedNs -= runnableNs;
}

void ThreadSampler::takePerfSamples(const TimeLedger::Step& step, std::vector<HostSample>& samples)
{
    int64_t seenNs = 0;
    m_perf->drain([&](const PerfRing::Sample& raw) {
        // perf's clock stands still while the thread waits for a core, so that shows between two samples.
        if (m_lastRun) {
            const int64_t roomNs = raw.timeNs - m_lastRun->timeNs - m_periodNs - m_lastRun->runnableNs;
            const int64_t waitNs = std::clamp<int64_t>(roomNs, 0, m_pending.preemptedNs);
            m_lastRun->runnableNs += waitNs;
            m_pending.preemptedNs -= waitNs;
            samples.push_back(std::move(*m_lastRun));
        }
        m_lastRun = {
            m_ids.own, raw.timeNs, m_periodNs, 0, 0, raw.isInKernel, m_unwinder.unwind(raw.registers, raw.stack)};
        seenNs += m_periodNs;
    });
    if (m_lastRun)
        m_lastRun->runnableNs += std::exchange(m_pending.preemptedNs, 0);
    m_pending.unseenNs = std::max(m_pending.unseenNs + step.runNs - seenNs, -kLongestLagNs);
    // Up to a period is on its way to perf's next sample. The counter of a sleeping thread does not lag.
    const SchedulerReading& reading = m_ledger.last();
    if (!reading.isAwake)
        m_pending.unseenNs = std::max(m_pending.unseenNs, -m_periodNs);
    if (m_pending.unseenNs >= (reading.isAwake ? 2 * m_periodNs : 3 * m_periodNs / 2)) {
        const int64_t timeNs = reading.timeNs - step.sleepingNs - 1;
        samples.push_back({m_ids.own, timeNs, std::exchange(m_pending.unseenNs, m_periodNs) - m_periodNs, 0, 0,
                           !m_perf->seesKernel()});
    }
    m_pending.awakeNs = 0;
}

void ThreadSampler::takeAwakeTick(HostSample sample, std::vector<HostSample>& samples)
{
    // perf saw the native frames at another moment. They belong to these if Python stood still from before until after.
    const bool stoodStill = m_held && m_held->stack.python == sample.stack.python;
    if (stoodStill && m_held->sleepingNs == 0) {
        sample.stack.native = m_held->stack.native;
        sample.isInKernel = m_held->isInKernel;
    }
    if (m_perf)
        m_perf->drain([&](const PerfRing::Sample& raw) {
            if (stoodStill) {
                sample.stack.native = m_unwinder.unwind(raw.registers, raw.stack).native;
                sample.isInKernel = raw.isInKernel;
            }
        });
    giveAwakeTime(sample);
    hold(std::move(sample), samples);
}

/// Ticks that are on time meet each sleep as often as its length deserves, so those that they meet can stand for the
/// others. A late one comes when the program gives up a core, which is at the same sleep again and again. This is the
/// share of the step that belongs to sleeps which such a tick has missed.
int64_t ThreadSampler::missedSleepNs(const SchedulerReading& before, const TimeLedger::Step& step) const
{
    const SchedulerReading& reading = m_ledger.last();
    const int64_t missedCount = reading.sleeps - before.sleeps - (reading.isAwake ? 0 : 1);
    if (missedCount <= 0 || step.sleepingNs == 0 || m_context.lateNs < m_periodNs)
        return 0;
    const int64_t seenCount = (before.isAwake ? 0 : 1) + (reading.isAwake ? 0 : 1);
    const double lateShare = std::min(1.0, ratio(m_context.lateNs, reading.timeNs - before.timeNs));
    return scaled(step.sleepingNs, lateShare * ratio(missedCount, missedCount + seenCount));
}

void ThreadSampler::takeSleep(HostSample sample, bool goesOn, std::vector<HostSample>& samples)
{
    const SchedulerReading& reading = m_ledger.last();
    sample.sleepingNs = std::exchange(m_pending.sleepingNs, 0);
    if (goesOn && m_held->sleepingNs + sample.sleepingNs <=
                      std::min((reading.timeNs - m_sleepStartNs) / kSleepParts, kLongestSampleNs)) {
        m_held->timeNs += sample.sleepingNs / 2;
        m_held->sleepingNs += sample.sleepingNs;
        return;
    }
    if (goesOn) {
        sample.stack = m_held->stack;
    } else {
        m_sleepStartNs = reading.timeNs;
        if (const std::optional<Registers> registers = m_files.sleepingAt())
            sample.stack.native = m_unwinder.unwind(*registers).native;
        // It may have woken and overwritten the frames meanwhile.
        if (m_files.readCounters().turns != reading.turns)
            sample.stack.native.clear();
    }
    hold(std::move(sample), samples);
}

bool ThreadSampler::tick(PythonReader* python, std::vector<HostSample>& samples)
{
    const SchedulerReading before = m_ledger.last();
    std::optional<SchedulerReading> reading;
    if (!before.isAwake && before.turns != 0 && before.timeNs - m_sleepStartNs > kSleepParts * m_periodNs) {
        reading = m_files.readCounters();
        reading->isAwake = false;
        reading->sleeps = before.sleeps;
    }
    if (!reading || reading->turns != before.turns)
        reading = m_files.read();
    const bool runsPython = python && pythonThread.state != 0;
    const bool usesPerf = hasPerf() && !runsPython;
    if (!reading) {
        if (usesPerf)
            takePerfSamples({}, samples);
        flush(samples);
        return false;
    }

    const bool sleepsOn = m_held && !before.isAwake && !reading->isAwake && reading->sleeps == before.sleeps;
    HostSample sample{m_ids.own, reading->timeNs};
    if (runsPython && !sleepsOn)
        sample.stack.python = python->framesOf(pythonThread);

    const TimeLedger::Step step = m_ledger.advance(*reading);
    m_pending.awakeNs += step.awakeNs;
    const int64_t missedNs = missedSleepNs(before, step);
    if (missedNs > 0)
        samples.push_back(
            {.tid = m_ids.own, .timeNs = std::midpoint(before.timeNs, reading->timeNs), .sleepingNs = missedNs});
    m_pending.sleepingNs += step.sleepingNs - missedNs;
    m_pending.wakingNs += step.wakingNs;
    m_pending.preemptedNs += step.preemptedNs;
    if (usesPerf)
        takePerfSamples(step, samples);
    if (m_held && !before.isAwake && !sleepsOn)
        endSleep(before);
    // After a sleep, a thread waits for a core where it slept. Only a sleep's sample is held beside perf's.
    if (m_held && usesPerf)
        m_held->runnableNs += std::exchange(m_pending.wakingNs, 0);
    else if (m_held && before.isAwake && !reading->isAwake)
        giveAwakeTime(*m_held);

    if (!reading->isAwake) {
        if (m_sleepEnd)
            settleSleepEnd(reading->timeNs - before.timeNs, samples);
        if (m_perf)
            m_perf->drain([](const PerfRing::Sample&) {});
        takeSleep(std::move(sample), sleepsOn, samples);
    } else if (!usesPerf) {
        takeAwakeTick(std::move(sample), samples);
    }
    return true;
}

} // namespace gapline
