#pragma once

// A recorder needs a descriptor for each traced process, so it takes all that it may have. The programs that it starts
// keep the usual limit, since one that uses select() breaks on a descriptor above 1,023.

#include <mutex>

namespace gapline {

/// Raises this process's soft limit to its hard limit, and returns the limit that now holds.
int raiseDescriptorLimit();

/// While this lives, the process has the limit that it had before it was raised, for a child to inherit.
class OriginalDescriptorLimit {
public:
    OriginalDescriptorLimit();
    ~OriginalDescriptorLimit();

private:
    std::lock_guard<std::mutex> m_lock;
};

} // namespace gapline
