#pragma once

#include "collector/launch/process.h"
#include "collector/launch/process_table.h"
#include "collector/wire/file_descriptor.h"

#include <atomic>
#include <functional>
#include <mutex>

namespace gapline {

/// The launched program and the children that inherit the tracer from it.
class Target {
public:
    using OutputSink = std::function<void(std::string_view)>;
    using NewsSink = std::function<void(const std::string&)>;
    using Members = std::function<std::vector<ProcessInfo>()>;

    /// With a sink for its output, the program gets a session of its own, and no input but that of the options.
    /// Throws LaunchError.
    Target(SpawnOptions options, OutputSink onOutput);

    /// Waits for the program and then for its children, and returns the program's status. `members` adds the traced
    /// processes that /proc may not give away.
    int wait(const Members& members, const NewsSink& onNews);

    /// The program's, once it has ended. For the thread that waits.
    std::optional<int> status() const { return m_status; }
    /// After the wait: when the program, or the last of its children, was seen to end.
    int64_t endNs() const { return m_endNs; }

    /// See Recorder.
    void stop();
    void takeSignal(int signal, bool targetHasIt);

private:
    std::vector<ProcessInfo> children(const Members& members) const;
    void enforceStop(const Members& members);
    void pause(int milliseconds);
    bool readOutput();

    OutputSink m_onOutput;
    FileDescriptor m_output;
    std::string m_sessionEntry;
    ProcessInfo m_process;
    bool m_leadsGroup = false;
    std::mutex m_mutex; ///< Keeps a signal from going to the pid after it was reaped.
    std::optional<int> m_status;
    int64_t m_endNs = 0;
    std::atomic<int64_t> m_stopAskedNs{0};
    std::atomic<bool> m_wasTerminated{false};
    std::atomic<bool> m_endsWait{false};
    bool m_sentTerm = false;
};

} // namespace gapline
