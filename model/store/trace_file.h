#pragma once

#include "model/format/rows.h"
#include "model/trace/trace_source.h"

#include <stop_token>

namespace gapline {

/// Opens a trace as untrusted input: read-only, with the file's own views and triggers off, and inside one read
/// transaction, so that a trace that is still growing looks consistent. Its tables look as today's version has them,
/// with secrets masked. Throws Error for anything but a trace of a known version.
Database openTrace(const std::string& path);

/// A trace that `openTrace` can read. A recorder that was killed leaves a journal, and where SQLite cannot use that
/// without writing, the source is a temporary copy with the journal applied.
std::shared_ptr<const TraceSource> sourceOfTrace(const std::string& path);

/// As `openTrace`, for writing notes to the file's own table. Throws SqliteError too.
Database openTraceToAnnotate(const std::string& path);

/// Turns off all that a file could make a connection run.
void distrust(Database& database);

/// Has the connection's statements throw Cancelled. The token must outlive it.
void stopOnRequest(Database& database, const std::stop_token& stop);

/// Gives such a connection this version's own views, in place of the file's.
void addTrustedViews(Database& database);

/// Runs `read`, and turns a failure of SQLite into an Error that names the file.
template <class Read>
auto readingTrace(const std::string& path, Read read)
{
    try {
        return read();
    } catch (const DamagedRow& error) {
        throw Error("{} is damaged: {}", path, error.what());
    } catch (const SqliteError& error) {
        const int kind = error.code() & 0xFF;
        if (kind == SQLITE_CORRUPT || kind == SQLITE_ERROR)
            throw Error("{} is damaged: {}", path, error.what());
        throw Error("cannot read {}: {}", path, error.what());
    }
}

} // namespace gapline
