#pragma once

#include "model/analysis/evidence.h"

namespace gapline {

/// A driver keeps a released memory object until the commands that use it are over. So where the host makes and
/// releases objects as it goes, its waits are what limits the memory in use.
class HeldMemory {
public:
    explicit HeldMemory(const Evidence& evidence);

    /// By how many bytes the memory in use could grow in `range`, if the commands at these positions of the queue were
    /// all still waiting at its end.
    int64_t growthIn(Index queue, size_t first, size_t end, const TimeRange& range) const;

private:
    struct Released {
        size_t lastUse = 0; ///< A position in the queue.
        int64_t releasedNs = 0;
        int64_t bytes = 0;
    };
    struct Created {
        int64_t ns = 0;
        int64_t bytes = 0;
    };

    const Trace& m_trace;
    std::vector<std::vector<Released>> m_released; ///< By queue, in the order of their last use.
    std::vector<std::vector<Created>> m_created;   ///< By process, in order of time.
};

} // namespace gapline
