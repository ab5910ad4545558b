#pragma once

// A trace may have been written without masking, so every reader masks it again. The file itself is not changed.

#include "model/format/rows.h"

namespace gapline {

/// Gives the connection the SQL function that `maskedTable` uses, for the trace that it has under this name.
void addMaskFunction(Database& database, std::string_view schema);

/// As `migratedTable`, with the secrets in its rows masked.
std::string maskedTable(const TableInfo& table, int version, std::string_view schema);

/// Whether the file's own column may hold secrets.
bool isMaskedColumn(std::string_view table, std::string_view column);

/// Whether the value of this key of `meta` is a command line, or a part of one.
bool holdsCommandLine(std::string_view key);

} // namespace gapline
