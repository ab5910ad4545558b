#pragma once

#include "model/analysis/threads.h"

namespace gapline {

/// Threads that only watch the work, and so hold nothing up. They are in no loop and on no critical path.
class Bystanders {
public:
    Bystanders(const Trace& trace, const Threads& threads);

    bool hasThread(Index thread) const { return m_threads[thread]; }
    /// Whether only such threads use it.
    bool hasQueue(Index queue) const { return m_queues[queue]; }

private:
    std::vector<bool> m_threads;
    std::vector<bool> m_queues;
};

} // namespace gapline
