#pragma once

#include "collector/record/sampling/perf_ring.h"
#include "collector/record/sampling/python_reader.h"
#include "collector/record/sampling/sampling_context.h"
#include "collector/record/sampling/task_files.h"
#include "collector/record/sampling/thread_ids.h"

namespace gapline {

/// Samples one thread.
///
/// The scheduler's counters say how much time there is to give out, and the samples say where it goes. A running thread
/// has perf's samples, unless it runs Python or has no perf ring: then, as while it sleeps, each tick is a sample.
class ThreadSampler {
public:
    ThreadSampler(pid_t pid, ThreadIds ids, const SamplingContext& context, Unwinder& unwinder);

    /// `python` is null in a process without an interpreter. Returns false once the thread has ended.
    bool tick(PythonReader* python, std::vector<HostSample>& samples);
    /// Gives out the samples that could still have grown.
    void flush(std::vector<HostSample>& samples);

    /// Starts perf's samples, unless that was tried before. Returns an errno value if this try fails, or else zero.
    int startPerf();
    bool hasPerf() const { return m_perf && m_perf->isOpen(); }
    const SchedulerReading& lastReading() const { return m_ledger.last(); }
    std::string name() { return m_files.name(); }

    PythonReader::Thread pythonThread;

private:
    /// Time that no sample has yet.
    struct Pending {
        int64_t awakeNs = 0;
        int64_t sleepingNs = 0;
        int64_t wakingNs = 0;
        int64_t preemptedNs = 0;
        int64_t unseenNs = 0; ///< Running, beyond what perf's samples stand for.
    };

    /// The part of a sleep after the last tick that saw it. Its length is a guess until the thread sleeps again.
    struct SleepEnd {
        int64_t guessedNs = 0;
        int64_t longestNs = 0;            ///< From that tick to the next.
        std::optional<HostSample> sample; ///< That tick's, once it is no longer the held one.
    };

    void endSleep(const SchedulerReading& before);
    void settleSleepEnd(int64_t stepNs, std::vector<HostSample>& samples);
    void giveOutSleepEnd(std::vector<HostSample>& samples);
    void giveOutHeld(std::vector<HostSample>& samples);
    void hold(HostSample sample, std::vector<HostSample>& samples);
    void giveAwakeTime(HostSample& sample);
    void takePerfSamples(const TimeLedger::Step& step, std::vector<HostSample>& samples);
    void takeAwakeTick(HostSample sample, std::vector<HostSample>& samples);
    int64_t missedSleepNs(const SchedulerReading& before, const TimeLedger::Step& step) const;
    void takeSleep(HostSample sample, bool goesOn, std::vector<HostSample>& samples);

    ThreadIds m_ids;
    const SamplingContext& m_context;
    int64_t m_periodNs;
    Unwinder& m_unwinder;
    TaskFiles m_files;
    std::optional<PerfRing> m_perf;
    TimeLedger m_ledger;
    Pending m_pending;
    std::optional<HostSample> m_held;    ///< The last tick's, which gets the time until the thread's state changed.
    std::optional<HostSample> m_lastRun; ///< perf's last, which gets the wait for a core that follows it.
    std::optional<SleepEnd> m_sleepEnd;
    int64_t m_sleepStartNs = 0;
};

} // namespace gapline
