#pragma once

// Which commands `--device-timing auto` times. On a GPU, timing costs more than a small kernel does.
//
// It has 2% of the elapsed time to spend, and times every command for as long as that lasts. Beyond that it times the
// long commands, the first few of each workload, and the others in bursts. Time that its forecast does not explain
// buys more timing, past the budget. It also times the last command before the host turns to other work, since nothing
// else shows when the queue became idle.
//
// It reads no clock and calls no driver. Threads that race here lose an update, which moves a burst a little.

#include "collector/inject/tracer/relaxed.h"

#include <array>
#include <cstdint>

namespace gapline::inject::tracer {

/// Commands that can be expected to take about as long: one kernel or type of transfer, with sizes and scalar arguments
/// of one order of magnitude.
struct Workload {
    Relaxed<uint32_t> tag;
    Relaxed<uint32_t> count;
    Relaxed<uint32_t> lastCycle; ///< The burst, with the pause after it, in which it last came.
    Relaxed<int64_t> usualNs;    ///< Zero until one has been measured.
    Relaxed<int64_t> creditNs;   ///< For timing its commands between bursts.
};

/// What the policy expects of one queue.
struct QueueForecast {
    Relaxed<int64_t> timingCostNs; ///< What a timed command costs the program.
    Relaxed<int64_t> dueNs;        ///< When its commands should be over.
    Relaxed<bool> hasUntimed;      ///< Since it was last seen empty.
    Relaxed<bool> isLastUntimed;
    Relaxed<bool> hasWork;           ///< Since it was last seen empty.
    Relaxed<uint32_t> sinceSilence;  ///< Its commands since the host last left it alone with work,
    Relaxed<uint32_t> silencePeriod; ///< and between the last two times.
    Relaxed<int64_t> lastEndStamp;   ///< Of the last command that was read, on the device's clock,
    Relaxed<int64_t> lastWorkNs;     ///< and that command's `TimingChoice::workNs`.
};

struct TimingChoice {
    bool isTimed = false;
    bool followsUntimed = false;
    bool isReadingDue = false;    ///< The policy is choosing blind, and wants the queue's finished commands read.
    Workload* workload = nullptr; ///< Null if the policy had no say.
    int64_t expectedNs = 0;
    int64_t workNs = 0; ///< The expected time of all of the process's commands so far.
};

class TimingPolicy {
public:
    struct Candidate {
        uint64_t codeHash = 0;     ///< Of its device, its kernel or type, and the order of its size.
        uint64_t workloadHash = 0; ///< With its scalar arguments too.
        int64_t costNs = 0;        ///< Of timing it.
    };

    /// On the device's clock.
    struct Stamps {
        int64_t queued = 0;
        int64_t start = 0;
        int64_t end = 0;
    };

    TimingChoice choose(QueueForecast& queue, const Candidate& command, int64_t nowNs);

    void noteRun(QueueForecast& queue, const TimingChoice& choice, const Stamps& stamps);

    /// A wait has returned, and the runs that it covered have been noted. `isDrained`: it was for the whole queue.
    void noteWait(QueueForecast& queue, int64_t startNs, int64_t endNs, bool isDrained);

    /// The program has asked about a command, which was not over.
    void noteStillRunning(QueueForecast& queue, int64_t nowNs);

private:
    /// The budget starts with this, and saves no more outside waits. So a long start-up is not spent on a short loop.
    static constexpr int64_t kSavingsNs = 2'000'000;

    Workload& workloadOf(uint64_t hash);
    bool isFirstOfItsCode(uint64_t hash);
    bool isWorthTimingFirst(const Workload& workload, uint64_t codeHash);
    bool isInBurst(Workload& workload, int64_t costNs);
    /// Returns how much that was.
    int64_t earnUntil(int64_t ns);
    /// Pays for more timing if the queue was still at work this late.
    void checkForecast(QueueForecast& queue, int64_t sinceNs, int64_t busyUntilNs);
    /// From a half of the value to one and a half, so that timing does not lock onto a loop's period.
    int64_t jittered(int64_t value);
    int64_t balanceNs() const { return kSavingsNs - m_spentNs.get(); }

    Relaxed<int64_t> m_spentNs;       ///< Less what was earned.
    Relaxed<int64_t> m_paidUntilNs;   ///< Ahead of the clock while the host is ahead of the devices.
    Relaxed<int64_t> m_advanceNs;     ///< Earned since the last wait, for time that has yet to pass.
    Relaxed<int64_t> m_lastWaitEndNs; ///< Threads that wait side by side earn once.
    Relaxed<int64_t> m_workNs;
    Relaxed<int64_t> m_workAtWaitNs;
    Relaxed<uint64_t> m_random;
    Relaxed<uint32_t> m_cycle;
    Relaxed<int32_t> m_variety; ///< How many workloads have come since the last burst began.
    Relaxed<int32_t> m_burstLeft;
    Relaxed<int32_t> m_sinceWait;
    Relaxed<int32_t> m_startPercent; ///< How far above a burst's price the balance must be for the next one.
    Relaxed<bool> m_hasWaited;
    Relaxed<bool> m_isInBurst;
    std::array<Workload, 4096> m_workloads{};
    std::array<Relaxed<bool>, 65536> m_seenCodes{};
};

} // namespace gapline::inject::tracer
