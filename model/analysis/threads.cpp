#include "model/analysis/threads.h"

#include "model/base/large_array.h"
#include "model/base/search.h"

namespace gapline {

Threads::Threads(const Trace& trace) : m_trace(trace), m_calls(trace.threads.size()), m_tracerWork(trace.threads.size())
{
    std::vector<size_t> counts(trace.threads.size());
    for (const Call& call : trace.calls)
        ++counts[call.thread];
    for (size_t thread = 0; thread < counts.size(); ++thread)
        reserveLarge(m_calls[thread], counts[thread]);
    for (Index i = 0; i < trace.calls.size(); ++i)
        m_calls[trace.calls[i].thread].push_back(i);
    const auto earlier = [&](Index a, Index b) { return trace.calls[a].startNs < trace.calls[b].startNs; };
    for (std::vector<Index>& calls : m_calls) {
        if (!std::is_sorted(calls.begin(), calls.end(), earlier))
            std::stable_sort(calls.begin(), calls.end(), earlier);
        size_t kept = 0;
        for (const Index call : calls) {
            if (kept == 0 || trace.calls[call].startNs >= trace.calls[calls[kept - 1]].endNs)
                calls[kept++] = call;
        }
        calls.resize(kept);
    }

    for (const Span& span : trace.tracerSpans)
        m_tracerWork[span.thread].push_back({span.startNs, span.endNs});
    for (std::vector<TimeRange>& work : m_tracerWork)
        work = unite(std::move(work));
}

std::span<const Index> Threads::callsFrom(Index thread, int64_t ns) const
{
    const std::vector<Index>& calls = m_calls[thread];
    static thread_local size_t hint = 0;
    return {partitionPointNear(calls, hint, [&](Index i) { return m_trace.calls[i].endNs <= ns; }), calls.end()};
}

} // namespace gapline
