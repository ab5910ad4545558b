#pragma once

#include "collector/record/sampling/remote_memory.h"
#include "collector/record/sampling/sample.h"

namespace gapline {

/// Reads the Python frames of a process's threads from outside, while they run.
class PythonReader {
public:
    /// A thread's PyThreadState, with the pthread_t that tells whether it still is that thread's.
    struct Thread {
        uint64_t state = 0;
        uint64_t handle = 0;
    };

    PythonReader(const wire::PythonLayout& layout, RemoteMemory& memory) : m_layout(layout), m_memory(memory) {}

    /// Empty if it has none, or they changed during each of a few tries.
    std::vector<SampledStack::Python> framesOf(const Thread& thread);
    /// All threads of the interpreter that one known thread belongs to, by their ids.
    std::map<int32_t, Thread> threadsBeside(const Thread& known, int32_t tid);

private:
    wire::PythonLayout m_layout;
    RemoteMemory& m_memory;
    std::unordered_map<uint64_t, std::shared_ptr<const PythonCode>> m_codes;
    std::map<uint64_t, std::vector<SampledStack::Python>> m_lastWhole; ///< By thread state.
};

} // namespace gapline
