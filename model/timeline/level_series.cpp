#include "model/timeline/level_series.h"

#include "model/base/statistics.h"

namespace gapline {

LevelSeries::LevelSeries(std::vector<Change> changes) : m_levels(std::move(changes))
{
    std::sort(m_levels.begin(), m_levels.end(), [](const Change& a, const Change& b) { return a.ns < b.ns; });
    size_t count = 0;
    int64_t level = 0;
    for (size_t i = 0; i < m_levels.size(); ++i) {
        addTo(level, m_levels[i].amount);
        if (i + 1 < m_levels.size() && m_levels[i + 1].ns == m_levels[i].ns)
            continue;
        m_levels[count] = {m_levels[i].ns, level};
        m_largest.append(count++, [this](size_t at) { return m_levels[at].amount; });
        m_peak = std::max(m_peak, level);
    }
    m_levels.resize(count);
}

int64_t LevelSeries::peakIn(int64_t fromNs, int64_t toNs) const
{
    const auto changesUpTo = [&](int64_t ns) {
        return static_cast<size_t>(
            std::partition_point(m_levels.begin(), m_levels.end(), [&](const Change& c) { return c.ns <= ns; }) -
            m_levels.begin());
    };
    const size_t end = changesUpTo(toNs);
    if (end == 0)
        return 0;
    const size_t first = std::max<size_t>(changesUpTo(fromNs), 1) - 1;
    return m_levels[m_largest.largest(first, end, [this](size_t i) { return m_levels[i].amount; })].amount;
}

std::vector<LevelSeries::Step> LevelSeries::stepsIn(const VisibleRange& range) const
{
    std::vector<Step> steps;
    for (int64_t ns = range.bucketStart(range.fromNs); ns <= range.toNs; ns += range.bucketNs()) {
        const Step step{ns, ns + range.bucketNs(), peakIn(ns, ns + range.bucketNs() - 1)};
        if (!steps.empty() && steps.back().endNs == ns && steps.back().level == step.level)
            steps.back().endNs = step.endNs;
        else if (step.level > 0)
            steps.push_back(step);
    }
    return steps;
}

} // namespace gapline
