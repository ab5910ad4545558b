#pragma once

#include "model/store/trace_writer.h"

#include <set>

namespace gapline {

/// Counts what a recording lacks, and keeps the trace's warnings table up to date.
class Warnings {
public:
    enum Counted : uint8_t { BadStamps, NoStamps, SharedStamps, Unfinished, Failed, Untimed, OpenCall, CountedKinds };

    void count(Counted kind, int64_t howMany = 1) { m_counts[kind] += howMany; }

    /// A sentence that stands by itself.
    void add(const std::string& code, const std::string& text);

    void write(TraceWriter& writer);

    /// As last written.
    std::vector<std::string> texts() const;

private:
    std::array<int64_t, CountedKinds> m_counts{};
    std::array<int64_t, CountedKinds> m_writtenCounts{};
    std::map<std::string, WarningRow> m_rows;
    std::set<std::string> m_changed;
};

} // namespace gapline
