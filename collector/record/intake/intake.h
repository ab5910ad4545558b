#pragma once

#include "collector/record/intake/backlog.h"
#include "collector/record/intake/segment_reader.h"
#include "collector/record/sampling/sampling_thread.h"

#include <list>
#include <set>
#include <thread>

namespace gapline {

/// Which part of a run to record.
struct Capture {
    bool startsPaused = false;
    int64_t delayNs = 0;    ///< From the launch.
    int64_t durationNs = 0; ///< From when recording first starts. Zero for no end.
};

/// A thread that lets processes join and drains their shared memory into the backlog. While the backlog is full it
/// drains nothing, so the targets wait. It passes samples on too, while there is room for them.
class Intake {
public:
    struct Notes {
        std::set<std::string> started;        ///< Programs that traced processes have started,
        std::set<std::string> startedCleared; ///< and those among them whose environment had lost the tracer.
        std::set<std::string> refusals;       ///< A sentence for each process that could not join.
        std::optional<size_t> addressLimit;   ///< In bytes, of a process that had one.
        bool lacksProc = false;               ///< Samples were asked for, and /proc is that of another PID namespace.
        CallCosts costs;
        std::string failure; ///< Why the intake ended early, and let every process go.
    };

    /// Raises this process's limit on descriptors.
    Intake(FileDescriptor listener, const wire::Settings& settings, const Capture& capture, size_t sharedMemoryBytes,
           Backlog& backlog, uint32_t samplingHz = 0);

    /// Takes effect within milliseconds, and ends a delay. For any thread.
    void setPaused(bool isPaused) { m_order = isPaused ? Pause : Resume; }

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

    /// A process whose records have all been drained, and whose last samples are still to come.
    struct Leaver {
        uint32_t key = 0;
        Batch::Loss loss = Batch::Loss::None;
        int64_t endNs = 0;
    };

    enum Order : uint8_t { NoOrder, Pause, Resume };

    void run(const std::stop_token& stop);
    void serve(const std::stop_token& stop);
    void followCapture(int64_t nowNs);
    void serveGreetings(int64_t timeoutNs);
    void acceptPeers();
    bool greetIfSpoken(const FileDescriptor& peer);
    void greet(const FileDescriptor& peer);
    void admit(const FileDescriptor& peer, const ProcessInfo& process);
    bool pass(bool checkLiveness, bool isLast);
    void closeLeavers();

    FileDescriptor m_listener;
    std::vector<FileDescriptor> m_peers; ///< Connected, and yet to speak.
    wire::Settings m_settings;
    size_t m_sharedMemoryBytes;
    Backlog& m_backlog;
    int m_descriptorLimit;
    std::unique_ptr<SamplingThread> m_sampler; ///< Null without sampling.
    mutable std::mutex m_membersMutex;         ///< Only this thread changes the list, so it reads without the lock.
    std::list<Member> m_members;
    std::vector<Leaver> m_leavers;
    uint32_t m_lastKey = 0;
    Notes m_notes;
    Capture m_capture;
    std::atomic<Order> m_order = NoOrder;
    bool m_isPaused = false;
    int64_t m_resumeAtNs = 0; ///< Zero for never, as is the next.
    int64_t m_pauseAtNs = 0;
    std::jthread m_thread;
};

} // namespace gapline
