// How a file of each released version is read as the next. A step lays a query over a table, and writes nothing.

#include "model/format/schema.h"

#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace gapline {
namespace {

/// The value of a column, in terms of the older row. A new column without one is NULL, and a new table is empty.
struct Fill {
    std::string_view table;
    std::string_view column;
    std::string_view sql; ///< With {0} for the schema of any other table.
};

/// An older trace has no headers, so only a source that includes none can show that it does not print.
constexpr std::string_view kMayPrintBySource = R"(
    CASE WHEN source_id IN (SELECT id FROM {0}.objects WHERE parent_id IN (
        SELECT program_id FROM {0}.sources WHERE text_id IN (
            SELECT id FROM {0}.texts WHERE NOT instr(text, 'print') AND NOT instr(text, 'include'))
        EXCEPT SELECT program_id FROM {0}.builds WHERE options_id IN (
            SELECT id FROM {0}.texts WHERE instr(text, 'print') OR instr(text, '-include') OR instr(text, '-imacros'))))
    THEN 0 END)";

/// The step from version 1 comes first.
const std::array<std::vector<Fill>, kFormatVersion - 1> kMigrations{{
    {{"frames", "kind", "0"}},
    {{"commands", "may_print", kMayPrintBySource},
     {"trials", "compared", "CASE results WHEN 'unknown' THEN '' ELSE 'status' || char(10) || 'reads' END"},
     {"trials", "left_out", "''"},
     {"trials", "edit", "''"},
     {"trials", "pairs", "''"}},
}};

std::string migrateOnce(const TableInfo& table, int to, const std::string& older, std::string_view schema)
{
    const std::vector<Fill>& fills = kMigrations.at(static_cast<size_t>(to - 2));
    bool isChanged = false;
    std::vector<std::string> values;
    for (const ColumnInfo& info : table.columns) {
        const auto fill = std::find_if(fills.begin(), fills.end(),
                                       [&](const Fill& f) { return f.table == table.name && f.column == info.name; });
        const int since = std::max(info.since(), table.since);
        isChanged |= fill != fills.end() || since == to;
        if (fill != fills.end())
            values.push_back(fmt::format("{} AS \"{}\"", fmt::format(fmt::runtime(fill->sql), schema), info.name));
        else if (since == to)
            values.push_back(fmt::format("NULL AS \"{}\"", info.name));
        else if (since < to)
            values.push_back(fmt::format("\"{}\"", info.name));
    }
    if (!isChanged)
        return older;
    return fmt::format("(SELECT {} {})", fmt::join(values, ", "), table.since == to ? "WHERE 0" : "FROM " + older);
}

} // namespace

std::string migratedTable(const TableInfo& table, int version, std::string_view schema)
{
    std::string sql = fmt::format("{}.{}", schema, table.name);
    for (int to = std::max(version + 1, table.since); to <= kFormatVersion; ++to)
        sql = migrateOnce(table, to, sql, schema);
    return sql;
}

} // namespace gapline
