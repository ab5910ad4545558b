#include "model/timeline/depth_series.h"

#include <algorithm>

namespace gapline {

DepthSeries::DepthSeries(std::vector<int64_t> beginsNs, std::vector<int64_t> endsNs)
{
    std::sort(beginsNs.begin(), beginsNs.end());
    std::sort(endsNs.begin(), endsNs.end());
    auto begin = beginsNs.begin();
    for (auto end = endsNs.begin(); end != endsNs.end();) {
        const int64_t ns = begin != beginsNs.end() ? std::min(*begin, *end) : *end;
        const auto isLater = [&](int64_t other) { return other > ns; };
        begin = std::find_if(begin, beginsNs.end(), isLater);
        end = std::find_if(end, endsNs.end(), isLater);
        m_timesNs.push_back(ns);
        m_depths.push_back(static_cast<uint32_t>((begin - beginsNs.begin()) - (end - endsNs.begin())));
        m_largest.append(m_depths.size() - 1, [this](size_t i) { return m_depths[i]; });
        m_peak = std::max(m_peak, m_depths.back());
    }
}

uint32_t DepthSeries::peakIn(int64_t fromNs, int64_t toNs) const
{
    const auto changesUpTo = [&](int64_t ns) {
        return static_cast<size_t>(std::upper_bound(m_timesNs.begin(), m_timesNs.end(), ns) - m_timesNs.begin());
    };
    const size_t end = changesUpTo(toNs);
    if (end == 0)
        return 0;
    const size_t first = std::max<size_t>(changesUpTo(fromNs), 1) - 1;
    return m_depths[m_largest.largest(first, end, [this](size_t i) { return m_depths[i]; })];
}

std::vector<DepthSeries::Step> DepthSeries::stepsIn(const VisibleRange& range) const
{
    std::vector<Step> steps;
    for (int64_t ns = range.bucketStart(range.fromNs); ns <= range.toNs; ns += range.bucketNs()) {
        const Step step{ns, ns + range.bucketNs(), peakIn(ns, ns + range.bucketNs() - 1)};
        if (!steps.empty() && steps.back().endNs == ns && steps.back().depth == step.depth)
            steps.back().endNs = step.endNs;
        else if (step.depth > 0)
            steps.push_back(step);
    }
    return steps;
}

} // namespace gapline
