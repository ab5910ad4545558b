#pragma once

#include "collector/record/ingest/process_log.h"

namespace gapline {

/// Writes a run's batches into the file of the current slice, and commits about ten times a second. Between two slices
/// it only follows what the next will need. Failures are thrown as SqliteError.
class TraceBuilder {
public:
    /// Writes what every trace begins with.
    static void writeHeader(TraceWriter& writer, const std::vector<std::string>& command);

    /// For the whole run.
    FrameTable& frames() { return m_frames; }

    /// Rows go to this file until the cut.
    void open(SharedTables& file);

    void take(Batch batch);

    /// Whether the slice is over, and what was under way then has ended or has had its time to.
    bool isCutDue() const;

    /// Writes the rest of the slice, and lets go of its file. The processes run on.
    void cut();

private:
    void takePause(const Batch& batch, bool isPaused);
    void takeNews(const Batch& batch, Batch::Process& news);
    bool isAtRest() const;
    void commit();

    FrameTable m_frames;
    SharedTables* m_file = nullptr;
    IdCounter<ProcessId> m_processIds;
    std::map<uint32_t, ProcessLog> m_processes;
    int64_t m_committedNs = 0;
    int64_t m_batchNs = 0; ///< When the latest batch began.
    int64_t m_pausedNs = 0;
    std::optional<int64_t> m_sliceEndNs;
};

} // namespace gapline
