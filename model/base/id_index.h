#pragma once

#include "model/base/ids.h"

#include <algorithm>
#include <vector>

namespace gapline {

/// Maps a table's ids, which are added in rising order, to indices and back. Consecutive ids take no room.
template <class Id = int64_t>
class IdIndex {
public:
    void add(Id id)
    {
        const auto number = static_cast<int64_t>(id);
        if (m_runs.empty() || number <= m_last || number - 1 != m_last)
            m_runs.push_back({number, m_count});
        m_last = number;
        ++m_count;
    }

    /// kNoIndex if it was not added.
    Index find(Id id) const
    {
        const auto number = static_cast<int64_t>(id);
        const auto next =
            std::partition_point(m_runs.begin(), m_runs.end(), [&](const Run& run) { return run.id <= number; });
        if (next == m_runs.begin())
            return kNoIndex;
        const Run& run = *(next - 1);
        const uint64_t offset = static_cast<uint64_t>(number) - static_cast<uint64_t>(run.id);
        return offset < (next != m_runs.end() ? next->index : m_count) - run.index
                   ? run.index + static_cast<Index>(offset)
                   : kNoIndex;
    }

    /// Zero for kNoIndex.
    Id operator[](Index index) const
    {
        if (index >= m_count)
            return {};
        const Run& run =
            *(std::partition_point(m_runs.begin(), m_runs.end(), [&](const Run& r) { return r.index <= index; }) - 1);
        return Id{run.id + (index - run.index)};
    }

private:
    struct Run {
        int64_t id;
        Index index;
    };

    std::vector<Run> m_runs;
    int64_t m_last = 0;
    Index m_count = 0;
};

} // namespace gapline
