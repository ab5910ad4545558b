#pragma once

#include "collector/record/ingest/shared_tables.h"
#include "collector/record/sampling/sample.h"

namespace gapline {

/// Turns one process's samples into rows.
class SampleLog {
public:
    SampleLog(SharedTables& shared, ProcessId process) : m_shared(shared), m_process(process) {}

    /// The id of a thread that has begun to call OpenCL. It keeps the one that its samples have had.
    ThreadId adopt(int32_t tid);
    /// `interpreter` is the binary of the process's Python.
    void take(const SampleNews& news, const std::string& interpreter);

private:
    struct Thread {
        ThreadId id{};
        bool hasCalls = false;
        int64_t spentUntilNs = 0; ///< New stacks have used up the thread's allowance of bytes until then.
    };

    CodeFrames framesOf(const SampledStack& stack, const std::string& interpreter);
    bool affords(Thread& thread, int64_t timeNs, const CodeFrames& stack) const;

    SharedTables& m_shared;
    ProcessId m_process;
    std::unordered_map<int32_t, Thread> m_threads;
};

} // namespace gapline
