#pragma once

#include "collector/record/intake/backlog.h"
#include "collector/record/intake/segment_reader.h"
#include "collector/record/sampling/sampling_thread.h"

#include <list>
#include <set>
#include <thread>

namespace gapline {

/// A thread that lets processes join and drains their shared memory into the backlog. While the backlog is full it
/// drains nothing, so the targets wait. It passes samples on too, while there is room for them.
class Intake {
public:
    struct Notes {
        std::set<std::string> started;        ///< Programs that traced processes have started,
        std::set<std::string> startedCleared; ///< and those among them whose environment had lost the tracer.
        std::set<std::string> seenUntraced;   ///< Programs that had lost it, and were seen with an OpenCL driver.
        std::set<std::string> joinedAsLayer;  ///< Programs that had lost only LD_PRELOAD, and were traced all the same.
        std::set<pid_t> layerPids;            ///< The processes that ran those.
        std::set<std::string> refusals;       ///< A sentence for each process that could not join.
        std::optional<size_t> addressLimit;   ///< In bytes, of a process that had one.
        bool lacksProc = false;               ///< Samples were asked for, and /proc is that of another PID namespace.
        CallCosts costs;
        std::string failure; ///< Why the intake ended early, and let every process go.
    };

    /// Raises this process's limit on descriptors. It follows the schedule within milliseconds.
    Intake(FileDescriptor listener, const wire::Settings& settings, Schedule& schedule, size_t sharedMemoryBytes,
           Backlog& backlog, uint32_t samplingHz = 0);

    /// The processes that have joined and not been seen to end.
    std::vector<ProcessInfo> members() const;

    /// As they were at the end of the latest slice. For any thread.
    Notes notesOfSlice() const;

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

    void run(const std::stop_token& stop);
    void serve(const std::stop_token& stop);
    void followSchedule();
    void keepNotesOfSlice();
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
    Notes m_notesOfSlice; ///< Under the same lock as the members.
    Schedule& m_schedule;
    bool m_isPaused = false;
    std::jthread m_thread;
};

} // namespace gapline
