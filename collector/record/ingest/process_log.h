#pragma once

#include "collector/record/ingest/command_log.h"
#include "collector/record/ingest/sample_log.h"
#include "collector/record/ingest/stack_log.h"

namespace gapline {

/// Turns one process's records into rows.
class ProcessLog {
public:
    ProcessLog(SharedTables& shared, ProcessId id, const ProcessInfo& info);
    ProcessLog(const ProcessLog&) = delete;
    ProcessLog& operator=(const ProcessLog&) = delete;

    void append(Batch::Piece piece);

    /// Takes in the records that are due, or all of them.
    void advance(const Batch& batch, bool all);

    /// Call it after `advance`, which makes the threads known.
    void takeSamples(const SampleNews& news) { m_samples.take(news); }
    /// Before a commit: writes what is still open, so that a hang shows while it lasts.
    void flush(int64_t nowNs);

    void close(Batch::Loss loss, int64_t endNs);

private:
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
        std::optional<LookUpRow> lookUp;
        wire::ObjectId recordedKernel{};
        CommandLog::Enqueue enqueue;
        bool any = false;
    };

    struct OpenCall {
        CallRow row;
        bool isWritten = false;
    };

    struct Thread {
        ThreadId id{};
        std::optional<ThreadRow> unlisted; ///< Of a thread of the tracer's, until a callback of the program runs on it.
        Attachments attached;
        std::vector<OpenCall> openCalls;
        std::vector<PhaseRow> openPhases;
        bool isQueryingUnmap = false;
    };

    void take(uint32_t stream, const RecordView& record);
    void attach(Attachments& attached, const RecordView& record);
    void beginThread(uint32_t stream, const RecordView& record);
    void listThread(Thread& thread, ThreadRow row);
    void endThread(Thread& thread, std::optional<int64_t> endNs);
    void takePhase(Thread& thread, const RecordView& record);
    void takeCall(Thread& thread, wire::Function function, const wire::CallRecord& record);
    void applyAttachments(Attachments& attached, CallId call, const wire::CallRecord& record);
    CallRow rowFor(const Thread& thread, wire::Function function, int64_t startNs, wire::ObjectId object,
                   wire::StackId stack);
    CallId newCallId();
    /// Throws CorruptRecord unless the times are in order and from about now.
    int64_t durationOf(int64_t startNs, int64_t endNs) const;
    void writeOpenCalls(Thread& thread);
    void warn(const char* code, const std::string& text);

    SharedTables& m_shared;
    ProcessRow m_row;
    RecordMerger m_merger;
    ObjectTable m_objects;
    CommandLog m_commands;
    StackLog m_stacks;
    SampleLog m_samples;
    std::unordered_map<uint32_t, Thread> m_threads;
    std::unordered_map<uint32_t, ThreadId> m_threadOfStream;
    std::unordered_map<uint64_t, PhaseRow> m_phasesByHandle; ///< The open ones that need not nest.
    int64_t m_firstNs = 0;
    int64_t m_lastNs = 0;
    bool m_isCorrupt = false;
};

} // namespace gapline
