#pragma once

#include "collector/intake/backlog.h"
#include "collector/intake/segment_reader.h"

#include <list>
#include <set>
#include <thread>

namespace gapline {

/// A thread that lets processes join and drains their shared memory into the backlog. While the backlog is full it
/// drains nothing, so the targets wait.
class Intake {
public:
    struct Notes {
        std::set<std::string> started;        ///< Programs that traced processes have started,
        std::set<std::string> startedCleared; ///< and those among them whose environment had lost the tracer.
        std::set<std::string> refusals;       ///< A sentence for each process that could not join.
    };

    Intake(FileDescriptor listener, const wire::Settings& settings, size_t sharedMemoryBytes, Backlog& backlog);

    /// The processes that have joined and not been seen to end.
    std::vector<ProcessInfo> members() const;

    /// Has the thread make a last pass, let go of every process and close the backlog. For any thread.
    void requestStop() { m_thread.request_stop(); }

    /// Stops, and waits for that.
    Notes finish();

private:
    struct Member {
        uint32_t key = 0;
        ProcessInfo process;
        std::unique_ptr<SegmentReader> reader;
        bool isNew = true;
        bool wasReplaced = false;
    };

    void run(const std::stop_token& stop);
    void serveGreetings(int timeoutMs);
    void greet(const FileDescriptor& peer);
    void admit(const FileDescriptor& peer, const ProcessInfo& process);
    bool pass(bool checkLiveness, bool isLast);

    FileDescriptor m_listener;
    std::vector<FileDescriptor> m_peers; ///< Connected, and yet to speak.
    wire::Settings m_settings;
    size_t m_sharedMemoryBytes;
    Backlog& m_backlog;
    mutable std::mutex m_membersMutex; ///< Only this thread changes the list, so it reads without the lock.
    std::list<Member> m_members;
    uint32_t m_lastKey = 0;
    Notes m_notes;
    std::jthread m_thread;
};

} // namespace gapline
