#pragma once

#include "model/store/sqlite.h"

namespace gapline {

/// Opens a trace as untrusted input: read-only, with the file's own views and triggers off, and inside one read
/// transaction, so that a trace that is still growing looks consistent. Throws Error for anything but a trace of a
/// known version.
Database openTrace(const std::string& path);

/// Runs `read`, and turns a failure of SQLite into an Error that names the file.
template <class Read>
auto readingTrace(const std::string& path, Read read)
{
    try {
        return read();
    } catch (const SqliteError& error) {
        const int kind = error.code() & 0xFF;
        if (kind == SQLITE_CORRUPT || kind == SQLITE_ERROR)
            throw Error("{} is damaged: {}", path, error.what());
        throw Error("cannot read {}: {}", path, error.what());
    }
}

} // namespace gapline
