#pragma once

#include "model/format/schema.h"
#include "model/format/sqlite.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace gapline {

/// For the few rows that are added to a finished trace.
template <class Row>
void insertRow(Database& database, const Row& row)
{
    const std::vector<char> marks(tableNamed(Row::kTable).columns.size(), '?');
    Statement insert = database.prepare(fmt::format("INSERT INTO {} VALUES ({})", Row::kTable, fmt::join(marks, ", ")));
    forEachValue(row, [&](const auto& value, uint32_t) { insert.bind(value); });
    insert.step();
}

} // namespace gapline
