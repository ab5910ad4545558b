#include "collector/record/ingest/warnings.h"

#include "model/base/text.h"

#include <utility>

namespace gapline {
namespace {

struct Wording {
    const char* code;
    const char* noun;
    const char* rest;
};

constexpr std::array<Wording, Warnings::CountedKinds> kWordings{{
    {"bad-stamps", "command", "had a zero, reversed or absurd timestamp from the driver. Those times are left out."},
    {"no-stamps", "command", "got no real times, because this driver does not time commands."},
    {"shared-stamps", "command",
     "had the same timestamps as a neighbour, so the driver timed them as one batch. Their times are left out."},
    {"unfinished", "command", "had not been seen to finish when the program ended."},
    {"failed", "command", "ended in an error."},
    {"untimed", "command", "went untimed."},
    {"open-call", "call", "never returned."},
}};

} // namespace

void Warnings::add(const std::string& code, const std::string& text)
{
    m_rows[code] = {code, 1, printable(text)};
    m_changed.insert(code);
}

void Warnings::write(TraceWriter& writer)
{
    for (size_t kind = 0; kind < CountedKinds; ++kind) {
        if (m_counts[kind] == m_writtenCounts[kind])
            continue;
        const Wording& wording = kWordings[kind];
        add(wording.code, formatCount(m_counts[kind], wording.noun) + ' ' + wording.rest);
        m_rows[wording.code].count = m_writtenCounts[kind] = m_counts[kind];
    }
    for (const std::string& code : std::exchange(m_changed, {}))
        writer.add(m_rows[code]);
}

std::vector<std::string> Warnings::texts() const
{
    std::vector<std::string> all;
    all.reserve(m_rows.size());
    for (const auto& [code, row] : m_rows)
        all.push_back(row.text);
    return all;
}

} // namespace gapline
