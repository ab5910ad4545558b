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
    std::string_view sql;
};

/// The step from version 1 comes first.
const std::array<std::vector<Fill>, kFormatVersion - 1> kMigrations{{
    {{"frames", "kind", "0"}},
    {},
}};

std::string migrateOnce(const TableInfo& table, int to, const std::string& older)
{
    const std::vector<Fill>& fills = kMigrations.at(static_cast<size_t>(to - 2));
    bool isChanged = false;
    std::vector<std::string> values;
    for (const ColumnInfo& info : table.columns) {
        const auto fill = std::find_if(fills.begin(), fills.end(),
                                       [&](const Fill& f) { return f.table == table.name && f.column == info.name; });
        const int since = std::max(info.since(), table.since);
        isChanged |= fill != fills.end() || since == to;
        if (fill != fills.end() || since == to)
            values.push_back(fmt::format("{} AS \"{}\"", fill != fills.end() ? fill->sql : "NULL", info.name));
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
        sql = migrateOnce(table, to, sql);
    return sql;
}

} // namespace gapline
