#pragma once

#include "collector/record/ingest/process_log.h"

namespace gapline {

/// Writes batches into a trace, and commits about ten times a second. Failures are thrown as SqliteError.
class TraceBuilder {
public:
    TraceBuilder(TraceWriter& writer, const std::vector<std::string>& command);

    void take(Batch batch);

    SharedTables& tables() { return m_shared; }

private:
    SharedTables m_shared;
    IdCounter<ProcessId> m_processIds;
    std::map<uint32_t, ProcessLog> m_processes;
    int64_t m_committedNs = 0;
    int64_t m_pausedNs = 0;
};

} // namespace gapline
