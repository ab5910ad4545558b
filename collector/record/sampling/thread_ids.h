#pragma once

#include <map>
#include <optional>
#include <sys/types.h>
#include <vector>

namespace gapline {

/// A thread's two ids. They differ if its process is in a PID namespace of its own, as in a container.
struct ThreadIds {
    pid_t outer = 0; ///< For /proc and perf.
    pid_t own = 0;   ///< What gettid() returns, and the trace holds.
};

/// Finds the threads of one process.
class ThreadFinder {
public:
    explicit ThreadFinder(pid_t pid);

    std::vector<ThreadIds> list();
    /// Nothing if the process has no such thread. It can miss one that has started since the last `list`.
    std::optional<ThreadIds> find(pid_t ownId) const;
    /// Whether `find` depends on `list`.
    bool isInNamespace() const { return m_isInNamespace; }

private:
    pid_t m_pid;
    bool m_isInNamespace;
    std::map<pid_t, pid_t> m_ownIds; ///< By outer id, as last listed.
};

} // namespace gapline
