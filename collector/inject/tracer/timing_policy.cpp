#include "collector/inject/tracer/timing_policy.h"

#include "collector/inject/core/support.h"
#include "model/base/host_silence.h"

#include <algorithm>

namespace gapline::inject::tracer {
namespace {

constexpr int64_t kInverseBudgetShare = 50;
/// Of a workload's own time, for single commands between bursts. Bursts alone can miss a rare kernel for ever.
constexpr int64_t kInverseSingleShare = 500;
/// Of unexplained time. A rare long launch so pays for timing until the next one, and a hiccup of the machine for
/// little.
constexpr int64_t kInverseSurpriseShare = 3;
/// Launching and waking vary by this much.
constexpr int64_t kWaitNoiseNs = 50'000;
/// Of the expected time, what may be added to it without being a surprise.
constexpr int64_t kInverseForecastError = 4;
constexpr int64_t kGapBetweenCommandsNs = 2000;
/// How far the first launches of new workloads may overdraw the budget. Random arguments make new ones without end.
constexpr int64_t kOverdraftNs = 3'000'000;
constexpr uint32_t kFirstCount = 4;
/// A host that runs ahead enqueues many commands before the first has been read.
constexpr uint32_t kFirstUnreadCount = 16;
constexpr int32_t kLeastBurst = 12;
constexpr int32_t kMostBurst = 256;
constexpr size_t kWorkloadProbes = 4;
/// A longer run is a faulty timestamp.
constexpr int64_t kLongestRunNs = int64_t{1} << 42;

/// std::has_single_bit is a call into libgcc where the processor may lack a population count.
bool isPowerOfTwo(uint32_t count)
{
    return (count & (count - 1)) == 0;
}

/// Falls quickly and rises slowly, so that neither a slow first launch nor a rare long one passes for usual.
int64_t nextUsualNs(int64_t usualNs, int64_t runNs)
{
    if (usualNs == 0)
        return runNs;
    if (runNs < usualNs)
        return std::min((usualNs + runNs) / 2, 4 * runNs);
    return usualNs + std::min(runNs - usualNs, usualNs) / 4;
}

void noteSilence(QueueForecast& queue, int64_t nowNs)
{
    if (!queue.hasWork.get() || nowNs - queue.dueNs.get() < kLeastSilenceNs) [[likely]]
        return;
    queue.silencePeriod.set(queue.sinceSilence.get());
    queue.sinceSilence.set(0);
}

/// Counts a command. A silence may be noticed one command late, so two are candidates.
bool mayPrecedeSilence(QueueForecast& queue)
{
    queue.hasWork.set(true);
    queue.sinceSilence.addLossy(1);
    return queue.silencePeriod.get() - queue.sinceSilence.get() <= 1;
}

} // namespace

Workload& TimingPolicy::workloadOf(uint64_t hash)
{
    const uint32_t tag = static_cast<uint32_t>(hash >> 32) | 1;
    Workload* rarest = &m_workloads[hash % m_workloads.size()];
    for (size_t probe = 0; probe < kWorkloadProbes; ++probe) {
        Workload& workload = m_workloads[(hash + probe) % m_workloads.size()];
        if (workload.tag.get() == tag)
            return workload;
        if (workload.count.get() < rarest->count.get())
            rarest = &workload;
    }
    rarest->tag.set(tag);
    rarest->count.set(0);
    rarest->usualNs.set(0);
    rarest->creditNs.set(0);
    return *rarest;
}

bool TimingPolicy::isFirstOfItsCode(uint64_t hash)
{
    Relaxed<bool>& isSeen = m_seenCodes[hash % m_seenCodes.size()];
    const bool isFirst = !isSeen.get();
    isSeen.set(true);
    return isFirst;
}

bool TimingPolicy::isWorthTimingFirst(const Workload& workload, uint64_t codeHash)
{
    const uint32_t count = workload.count.get();
    if (count == 1 && isFirstOfItsCode(codeHash))
        return true;
    const uint32_t firstCount = workload.usualNs.get() == 0 ? kFirstUnreadCount : kFirstCount;
    const bool isDue = count <= firstCount || isPowerOfTwo(count);
    return isDue && balanceNs() > -kOverdraftNs;
}

int64_t TimingPolicy::jittered(int64_t value)
{
    m_random.set(mix(m_random.get() + 1, static_cast<uint64_t>(m_paidUntilNs.get())));
    return value / 2 + value * static_cast<int64_t>(m_random.get() % 256) / 256;
}

/// Bursts are the process's, since a gap is only seen if all that ran around it was timed. They begin and end at waits
/// where they can, so that they hold whole rounds.
bool TimingPolicy::isInBurst(Workload& workload, int64_t costNs)
{
    if (workload.lastCycle.get() != m_cycle.get() + 1) {
        workload.lastCycle.set(m_cycle.get() + 1);
        m_variety.set(std::min(m_variety.get() + 1, kMostBurst));
    }
    const bool hasWaited = m_hasWaited.get();
    m_hasWaited.set(false);
    m_sinceWait.set(hasWaited ? 0 : std::min(m_sinceWait.get() + 1, kMostBurst));
    if (m_burstLeft.get() > 0) {
        m_burstLeft.addLossy(-1);
        return true;
    }
    // A program that waits often is given the time to reach its next wait.
    const int32_t length = std::clamp(5 * m_variety.get() / 2, kLeastBurst, kMostBurst);
    if (!hasWaited && m_sinceWait.get() < length)
        return m_isInBurst.get();
    if (m_isInBurst.get()) {
        m_isInBurst.set(balanceNs() > 0);
    } else if (balanceNs() >= std::min(kSavingsNs, length * costNs * m_startPercent.get() / 100)) {
        m_isInBurst.set(true);
        m_burstLeft.set(length - 1);
        m_startPercent.set(static_cast<int32_t>(jittered(100)));
        m_cycle.addLossy(1);
        m_variety.set(0);
    }
    return m_isInBurst.get();
}

int64_t TimingPolicy::earnUntil(int64_t ns)
{
    const int64_t elapsedNs = ns - m_paidUntilNs.get();
    if (elapsedNs <= 0)
        return 0;
    m_paidUntilNs.set(ns);
    const int64_t earnedNs = std::clamp<int64_t>(m_spentNs.get(), 0, elapsedNs / kInverseBudgetShare);
    m_spentNs.addLossy(-earnedNs);
    return earnedNs;
}

TimingChoice TimingPolicy::choose(QueueForecast& queue, const Candidate& command, int64_t nowNs)
{
    Workload& workload = workloadOf(command.workloadHash);
    workload.count.addLossy(1);
    const int64_t usualNs = workload.usualNs.get();
    const int64_t expectedNs = (usualNs != 0 ? usualNs : command.costNs) + kGapBetweenCommandsNs;
    m_workNs.addLossy(expectedNs);
    noteSilence(queue, nowNs);
    const bool isLast = mayPrecedeSilence(queue);
    queue.dueNs.set(std::max(queue.dueNs.get(), nowNs) + expectedNs);
    // A host that runs ahead has to choose before the device's time has passed, so that time pays in advance.
    earnUntil(nowNs);
    m_advanceNs.addLossy(earnUntil(std::min(queue.dueNs.get(), m_paidUntilNs.get() + usualNs)));

    TimingChoice choice{true, queue.isLastUntimed.get(), false, &workload, expectedNs, m_workNs.get()};
    if (const uint32_t count = workload.count.get(); usualNs == 0 && count > kFirstUnreadCount)
        choice.isReadingDue = isPowerOfTwo(count);
    const bool isLong = usualNs >= command.costNs * kInverseBudgetShare;
    if (isLong || isInBurst(workload, command.costNs) || isLast || isWorthTimingFirst(workload, command.codeHash)) {
        m_spentNs.addLossy(command.costNs);
    } else if (workload.creditNs.get() >= command.costNs) {
        workload.creditNs.addLossy(-jittered(command.costNs));
    } else {
        workload.creditNs.addLossy(usualNs / kInverseSingleShare);
        queue.hasUntimed.set(true);
        choice.isTimed = false;
    }
    queue.isLastUntimed.set(!choice.isTimed);
    return choice;
}

void TimingPolicy::noteRun(QueueForecast& queue, const TimingChoice& choice, const Stamps& stamps)
{
    const int64_t runNs = std::max<int64_t>(stamps.end - stamps.start, 1);
    if (stamps.start <= 0 || runNs > kLongestRunNs)
        return;
    Workload& workload = *choice.workload;
    const int64_t usualNs = workload.usualNs.get();
    // Its length depends on something that the host does not see.
    if (const int64_t surpriseNs = runNs - 2 * usualNs - queue.timingCostNs.get(); usualNs != 0 && surpriseNs > 0)
        workload.creditNs.addLossy(surpriseNs / kInverseSurpriseShare);
    workload.usualNs.set(nextUsualNs(usualNs, runNs));

    // Where the host never waits, only the late start of a timed command tells of a long one before it.
    const int64_t betweenNs = std::max<int64_t>(0, choice.workNs - choice.expectedNs - queue.lastWorkNs.get());
    const int64_t heldNs = stamps.start - std::max(queue.lastEndStamp.get(), stamps.queued);
    const int64_t lateNs = heldNs - betweenNs - betweenNs / kInverseForecastError - kWaitNoiseNs;
    if (choice.followsUntimed && stamps.queued > 0 && lateNs > 0 && lateNs < kLongestRunNs) {
        m_spentNs.addLossy(-lateNs / kInverseSurpriseShare);
        queue.dueNs.addLossy(lateNs);
    }
    queue.dueNs.addLossy(std::max<int64_t>(0, runNs - choice.expectedNs));
    queue.lastEndStamp.set(stamps.end);
    queue.lastWorkNs.set(choice.workNs);
}

void TimingPolicy::checkForecast(QueueForecast& queue, int64_t sinceNs, int64_t busyUntilNs)
{
    // Queues can wait for each other, or take turns on a device.
    const int64_t dueNs = std::max({sinceNs, queue.dueNs.get(), m_paidUntilNs.get()});
    const int64_t errorNs = kWaitNoiseNs + (m_workNs.get() - m_workAtWaitNs.get()) / kInverseForecastError;
    if (!queue.hasUntimed.get() || busyUntilNs <= dueNs + errorNs)
        return;
    m_spentNs.addLossy(-(busyUntilNs - dueNs - errorNs) / kInverseSurpriseShare);
    queue.dueNs.set(busyUntilNs - errorNs);
}

void TimingPolicy::noteStillRunning(QueueForecast& queue, int64_t nowNs)
{
    checkForecast(queue, 0, nowNs);
}

void TimingPolicy::noteWait(QueueForecast& queue, int64_t startNs, int64_t endNs, bool isDrained)
{
    noteSilence(queue, startNs);
    checkForecast(queue, startNs, endNs);
    earnUntil(startNs);
    // What a wait earns is all kept, so that it can pay for a long batch after it.
    const int64_t waitedNs = endNs - std::max(startNs, std::min(m_lastWaitEndNs.get(), endNs));
    m_spentNs.addLossy(-std::max<int64_t>(0, waitedNs / kInverseBudgetShare - m_advanceNs.get()));
    m_advanceNs.set(0);
    m_lastWaitEndNs.set(endNs);
    m_paidUntilNs.set(endNs);
    m_workAtWaitNs.set(m_workNs.get());
    m_hasWaited.set(true);
    if (isDrained) {
        queue.dueNs.set(endNs);
        queue.hasUntimed.set(false);
        queue.hasWork.set(false);
    }
}

} // namespace gapline::inject::tracer
