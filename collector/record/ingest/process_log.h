#pragma once

#include "collector/record/ingest/command_log.h"
#include "collector/record/ingest/sample_log.h"
#include "collector/record/ingest/stack_log.h"

namespace gapline {

/// Turns one process's records into rows. It outlives the files of a run's slices. What happens in a pause, or between
/// two files, is only followed in memory, and a file is told what is left of that once it needs to know.
class ProcessLog {
public:
    ProcessLog(FrameTable& frames, ProcessId id, ProcessInfo info);
    ProcessLog(const ProcessLog&) = delete;
    ProcessLog& operator=(const ProcessLog&) = delete;

    /// Rows go to this file until the cut.
    void open(SharedTables& file);
    /// Writes the process, its threads and its live objects, as far as the file lacks them.
    void catchUp();

    void append(Batch::Piece piece);

    /// Takes in the records that are due, or all of them.
    void advance(const Batch& batch, bool all);

    /// Call it after `advance`, which makes the threads known.
    void takeSamples(const SampleNews& news);
    /// Before a commit: writes what is still open, so that a hang shows while it lasts.
    void flush(int64_t nowNs);

    /// Whether all of its recorded calls have returned, and its timed commands have their stamps.
    bool isAtRest() const;

    /// The slice is over and the process runs on, so what is still under way is no fault.
    void cut();
    void close(Batch::Loss loss, int64_t endNs);

    /// After `close`: whether some of its calls were not recorded.
    bool isLost() const { return m_isLost; }

private:
    /// A function's name, and whether calls of it go untraced.
    using LookUp = std::pair<std::string, bool>;

    /// What a thread has written since its last call.
    struct Attachments {
        struct Object {
            wire::ObjectRecord record;
            wire::ObjectKind kind;
            std::string name;
        };
        std::vector<Object> objects;
        std::array<std::string, static_cast<size_t>(wire::TextKind::Count)> texts;
        wire::ObjectId builtProgram{};
        std::vector<wire::ObjectId> waits;
        std::vector<wire::ObjectId> freed;
        std::optional<wire::KernelArgumentRecord> argument;
        std::optional<std::pair<wire::ExecInfoRecord, std::vector<uint64_t>>> execInfo;
        std::optional<LookUp> lookUp;
        wire::ObjectId recordedKernel{};
        CommandLog::Enqueue enqueue;
        bool any = false;
    };

    struct OpenCall {
        wire::Function function{};
        CallRow row; ///< Its id is None unless the call belongs to the current file.
        bool isWritten = false;
    };

    struct Thread {
        ThreadId id{}; ///< None until the file has it.
        wire::ThreadRecord opening{};
        std::string name;
        bool isTracers = false; ///< Such a thread is listed only once a callback of the program runs on it.
        Attachments attached;
        std::vector<OpenCall> openCalls;
        std::vector<PhaseRow> openPhases; ///< As with calls, the id is None for those of an earlier file.
        bool isQueryingUnmap = false;
    };

    void take(uint32_t stream, const RecordView& record);
    void attach(Attachments& attached, const RecordView& record);
    void beginThread(uint32_t stream, const RecordView& record);
    ThreadId idOf(Thread& thread);
    void listProcess();
    void listThreads();
    void endThread(Thread& thread, std::optional<int64_t> endNs);
    void takeEntered(Thread& thread, wire::Function function, const wire::EnteredRecord& record);
    void takePhase(Thread& thread, const RecordView& record);
    void takeCall(Thread& thread, wire::Function function, const wire::CallRecord& record);
    void applyAttachments(Attachments& attached, CallId call, const wire::CallRecord& record);
    void writeLookUp(const LookUp& lookUp, CallId call);
    CallRow rowFor(Thread& thread, wire::Function function, int64_t startNs, wire::ObjectId object,
                   wire::StackId stack);
    CallId newCallId();
    /// Throws CorruptRecord unless the times are in order and from about now.
    int64_t durationOf(int64_t startNs, int64_t endNs) const;
    void writeOpenCalls(Thread& thread);
    void warn(const char* code, const std::string& text);
    void writeWarnings();
    void noteLoss(Batch::Loss loss);

    ProcessRow m_row;
    std::vector<std::string> m_variables;
    RecordMerger m_merger;
    ObjectTable m_objects;
    ObjectRows m_objectRows;
    StackLog m_stacks;
    std::unordered_map<uint32_t, Thread> m_threads;
    std::unordered_map<uint64_t, PhaseRow> m_phasesByHandle; ///< The open ones that need not nest.
    std::set<LookUp> m_lookUps;
    std::map<std::string, std::string> m_warnings; ///< By code.
    std::string m_sampledInterpreter;
    int64_t m_firstNs = 0;
    int64_t m_lastNs = 0;
    bool m_isCorrupt = false;
    bool m_isLost = false;

    // These are of the current file.
    SharedTables* m_file = nullptr;
    std::unique_ptr<CommandLog> m_commands;
    std::unique_ptr<SampleLog> m_samples;
    std::unordered_map<uint32_t, ThreadId> m_threadOfStream;
    std::set<LookUp> m_waitingLookUps;
    bool m_isListed = false;
    bool m_isBehind = true; ///< `catchUp` has something to write.
};

} // namespace gapline
