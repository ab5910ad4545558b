#pragma once

#include "model/format/table_info.h"

namespace gapline {

/// "GAPL", in the file's application_id.
inline constexpr int32_t kApplicationId = 0x4741504C;

/// In the file's user_version. A change to a released format raises it, and needs a migration and a fixture.
inline constexpr int32_t kFormatVersion = 3;

inline constexpr const char* kTraceExtension = ".gapline";

/// Creates every table and view.
std::string schemaSql();

/// The views alone. docs/trace-format.md describes them.
std::string viewsSql();

/// The text of docs/trace-tables.md.
std::string describeTablesForManual();

/// A table of a file of this version, in today's shape: its name or a subquery. `schema` is the file's name on its
/// connection, such as "main". The file itself is never changed.
std::string migratedTable(const TableInfo& table, int version, std::string_view schema);

} // namespace gapline
