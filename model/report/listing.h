#pragma once

// Findings and tables, as the report of a run and the report of a comparison both list them.

#include "model/report/page.h"

#include <fmt/format.h>

namespace gapline {

class Json;

inline constexpr size_t kTopFindings = 3;
inline constexpr size_t kTopRows = 5;

void addFinding(Page& page, size_t number, const Finding& finding, bool isSpelledOut);
/// The members of an object.
void writeFinding(Json& json, const Finding& finding);

/// Unless `isFull`, only the first few items. Nothing if there are none.
template <class Items, class RowOf>
void addTable(Page& page, const Page::Row& head, const Items& items, bool isFull, RowOf rowOf,
              const std::optional<Page::Row>& last = {})
{
    if (items.empty())
        return;
    std::vector<Page::Row> rows{head};
    const size_t count = isFull ? items.size() : std::min(items.size(), kTopRows);
    for (size_t i = 0; i < count; ++i)
        rows.push_back(rowOf(items[i]));
    if (last)
        rows.push_back(*last);
    page.space();
    page.table(rows);
    if (count < items.size())
        page.paragraph(fmt::format("and {} more, which --all lists", items.size() - count), "  ");
}

} // namespace gapline
