#pragma once

#include "model/query/table.h"

namespace gapline {

struct SqlExample {
    const char* title;
    const char* sql;
};

std::span<const SqlExample> sqlExamples();

/// Runs one statement that only reads, and keeps its first 100,000 rows. A row with a column such as start_ns leads to
/// that time. Throws Error with SQLite's own words, and Cancelled.
Table runSql(const TraceSource& source, const std::string& sql, const Job& job = {});

} // namespace gapline
