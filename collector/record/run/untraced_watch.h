#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <sys/types.h>
#include <thread>

namespace gapline {

/// A thread that looks for the target's descendants that have lost the tracer and have loaded an OpenCL driver. An
/// interpreter's file does not tell whether it will use OpenCL, and putting the tracer back would change what the
/// child sees. So this only reads /proc, and can miss a process that has a driver for a moment only.
class UntracedWatch {
public:
    explicit UntracedWatch(pid_t target);

    /// The executables of those that it has found, without those that the tracer has entered since. For any thread.
    std::set<std::string> programs(const std::set<pid_t>& entered) const;

private:
    void run(const std::stop_token& stop);
    /// Returns the pause until the next look.
    std::chrono::nanoseconds look();
    void updateFamily();
    void inspect(pid_t pid);
    bool isDriver(const std::string& path);

    std::set<pid_t> m_family; ///< A process stays in it when its parent ends.
    std::map<std::string, bool> m_isDriver;
    mutable std::mutex m_mutex;
    std::map<pid_t, std::string> m_found;
    std::condition_variable_any m_stopped;
    std::jthread m_thread;
};

} // namespace gapline
