#pragma once

#include "collector/record/sampling/thread_sampler.h"
#include "collector/wire/board.h"

#include <set>

namespace gapline {

/// Samples the threads of a process that call OpenCL, and the program's other threads that do work. It leaves the
/// driver's threads alone.
class ProcessSampler {
public:
    /// The board is in memory that the process shares.
    ProcessSampler(pid_t pid, std::shared_ptr<wire::Board> board, SamplingContext& context);

    void tick();
    /// Lets go of the threads, for a pause or for good. A later tick takes them up again.
    void stop();
    SampleNews takeNews() { return std::exchange(m_news, {}); }

private:
    struct Thread {
        enum Owner : uint8_t { Caller, Program, Unknown };

        std::unique_ptr<ThreadSampler> sampler;
        Owner owner = Unknown;
        std::vector<HostSample> unjudged;
    };

    Thread& follow(ThreadIds ids);
    void startPerf(Thread& thread);
    void startPerfWhereNeeded();
    void followCallers();
    void followOthers();
    /// Returns whether the thread is still to be followed.
    bool sample(pid_t tid, Thread& thread);

    pid_t m_pid;
    std::shared_ptr<wire::Board> m_board;
    const SamplingContext& m_context;
    ThreadFinder m_finder;
    RemoteMemory m_memory;
    Unwinder m_unwinder;
    std::optional<PythonReader> m_python;
    std::string m_interpreter;
    std::map<pid_t, Thread> m_threads; ///< By their own ids, as are the next two.
    std::set<pid_t> m_missing;         ///< Callers that the last tick did not find.
    std::set<pid_t> m_foreign;         ///< Threads that are not the program's.
    int64_t m_nextSearchNs = 0;
    bool m_hasToldOverflow = false;
    SampleNews m_news;
};

} // namespace gapline
