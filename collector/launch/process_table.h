#pragma once

// What /proc says about other processes.

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <sys/types.h>
#include <vector>

namespace gapline {

struct ProcessInfo {
    pid_t pid = 0;
    uint64_t startTicks = 0; ///< Tells it from a later process with the same pid.
    std::string name;
    std::vector<std::string> arguments;
    bool isRunning = false;
    pid_t parent = 0;
    std::optional<int64_t> rank;
    std::vector<std::string> variables; ///< As NAME=value. They tell which arguments are secrets, and are never stored.
};

/// False in a PID namespace that has not mounted a /proc of its own. Then the numbers there are of other processes.
bool hasOwnProc();

ProcessInfo readProcess(pid_t pid);

/// Those of this user.
std::vector<ProcessInfo> ownProcesses();

/// Whether that same process still has a thread. A process does not count as ended because /proc is unreadable.
bool isStillRunning(const ProcessInfo& process);

/// As NAME=value, from when it was started.
std::vector<std::string> variablesOf(pid_t pid);

/// Empty if the process has ended.
std::string executableOf(pid_t pid);

/// Nothing if it has gone.
std::optional<std::vector<pid_t>> threadsOf(pid_t pid);

/// Those of all its threads. Nothing if it has gone.
std::optional<std::vector<pid_t>> childrenOf(pid_t pid);

/// The files whose code it has mapped.
std::set<std::string> mappedCodeOf(pid_t pid);

/// Whether the file that it has mapped at this address has been deleted or replaced since.
bool mapsDeletedFile(pid_t pid, uint64_t address);

/// The running processes that were started, no earlier than `sinceTicks`, with this "NAME=value" in their
/// environment. It finds descendants whose parents have gone.
std::vector<ProcessInfo> processesWithVariable(const std::string& entry, uint64_t sinceTicks);

} // namespace gapline
