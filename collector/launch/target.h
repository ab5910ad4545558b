#pragma once

#include "collector/launch/process.h"
#include "collector/launch/process_table.h"
#include "collector/launch/session_folder.h"
#include "model/base/fields.h"

#include <atomic>
#include <functional>
#include <mutex>

namespace gapline {

/// Something to tell the user while the program runs.
struct News {
    enum class Kind : uint8_t { Other, WaitingForChildren, TrialPlan };

    Kind kind = Kind::Other;
    std::string text;
    FIELDS(kind, text)
};

/// The user's program, and how it is to run.
struct TargetOptions {
    std::vector<std::string> command;
    std::filesystem::path folder; ///< Where it runs. Empty for the current one.
    std::vector<std::pair<std::string, std::string>> variables;
    int input = -1;                     ///< Its standard input, if not the usual one.
    std::optional<sigset_t> signalMask; ///< If not the calling thread's.
    std::optional<int64_t> timeoutNs;   ///< After this long it is stopped.
    bool stopsChildrenOfCrash = false;  ///< What a crash leaves behind may never end by itself.
    Launcher* launcher = nullptr;
    bool isSlowed = false; ///< It is stopped for most of the time, which changes every time that it measures.

    /// If set, it gets stdout and stderr, and the program runs away from the terminal with no input but `input`.
    std::function<void(std::string_view)> onOutput;
    std::function<void(std::string_view)> onErrorOutput; ///< If this is set too, it gets stderr instead.
    std::function<void(const News&)> onNews;
};

/// The program's, before anything is injected. Throws Error if its folder does not exist.
Environment environmentFor(const TargetOptions& options);

/// The file that the command names. Throws LaunchError.
std::filesystem::path programFor(const TargetOptions& options);

/// The user's program with one of Gapline's libraries in it, and the children that inherit that library. Recordings,
/// captures and trials all start it so.
class Target {
public:
    using Members = std::function<std::vector<ProcessInfo>()>;

    /// Starts the program with the session's library. Throws LaunchError.
    Target(TargetOptions options, const SessionFolder& session);

    /// Waits for the program and then for its children, and returns the program's status. `members` adds the traced
    /// processes that /proc may not give away.
    int wait(const Members& members = {});

    /// After the wait: from the start until the program, or the last of its children, was seen to end.
    int64_t runNs() const { return m_endNs - m_startNs; }
    bool hasTimedOut() const { return m_hasTimedOut; }

    int64_t startNs() const { return m_startNs; }
    pid_t pid() const { return m_process.pid; }

    /// Ends the wait, which then returns zero, and leaves the program and its children to themselves. It does nothing
    /// once they have been asked to stop. For any thread.
    void release() { m_isReleaseAsked = true; }
    /// After the wait.
    bool isReleased() const { return m_isReleased; }

    /// See Run.
    void stop();
    void takeSignal(int signal, bool targetHasIt);

private:
    std::vector<ProcessInfo> children(const Members& members) const;
    void enforceStop(const Members& members);
    void pause(int milliseconds);
    void holdUp(const Members& members);
    bool readOutput();
    bool releaseIfAsked();

    TargetOptions m_options;
    FileDescriptor m_output;
    FileDescriptor m_errorOutput;
    FileDescriptor m_exit; ///< Readable once the program has ended. Closed on kernels before 5.3.
    std::string m_sessionEntry;
    ProcessInfo m_process;
    std::mutex m_mutex; ///< Keeps a signal from going to the pid after it was reaped.
    std::optional<int> m_status;
    int64_t m_startNs = 0;
    int64_t m_endNs = 0;
    bool m_hasTimedOut = false;
    std::atomic<int64_t> m_stopAskedNs{0};
    std::atomic<bool> m_wasTerminated{false};
    std::atomic<bool> m_endsWait{false};
    std::atomic<bool> m_isReleaseAsked{false};
    bool m_isReleased = false;
    bool m_sentTerm = false;
};

} // namespace gapline
