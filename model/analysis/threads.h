#pragma once

#include "model/trace/trace.h"

namespace gapline {

/// What a thread was doing for a stretch of time.
struct ThreadState {
    enum Kind : uint8_t { OwnCode, InCall, InTracer };
    Kind kind = OwnCode;
    TimeRange range;
    Index call = kNoIndex; ///< The call that it is in, or the last before.
    Index next = kNoIndex; ///< In its own code, the call that follows.
};

/// Each thread's calls and tracer spans in order of time. A call from a callback inside another counts as that one.
class Threads {
public:
    explicit Threads(const Trace& trace);

    /// Calls that do not overlap.
    std::span<const Index> callsOf(Index thread) const { return m_calls[thread]; }
    /// Those of them from the first that ends after this time.
    std::span<const Index> callsFrom(Index thread, int64_t ns) const;
    /// The others, which have ended by then.
    std::span<const Index> callsUntil(Index thread, int64_t ns) const
    {
        return callsOf(thread).first(callsOf(thread).size() - callsFrom(thread, ns).size());
    }
    /// Stretches that do not overlap.
    std::span<const TimeRange> tracerWorkOf(Index thread) const { return m_tracerWork[thread]; }

    /// Visits states that cover the range exactly, in order.
    template <class Visit>
    void walk(Index thread, TimeRange range, Visit visit) const
    {
        const std::span<const Index> all = callsOf(thread);
        const std::span<const TimeRange> work = tracerWorkOf(thread);
        size_t at = callsUntil(thread, range.startNs).size();
        auto span = std::partition_point(work.begin(), work.end(),
                                         [&](const TimeRange& w) { return w.endNs <= range.startNs; });
        for (int64_t ns = range.startNs; ns < range.endNs;) {
            while (at < all.size() && m_trace.calls[all[at]].endNs <= ns)
                ++at;
            while (span != work.end() && span->endNs <= ns)
                ++span;
            const Call* call = at < all.size() ? &m_trace.calls[all[at]] : nullptr;
            ThreadState state{ThreadState::OwnCode,
                              {ns, call ? call->startNs : range.endNs},
                              at > 0 ? all[at - 1] : kNoIndex,
                              call ? all[at] : kNoIndex};
            if (call && call->startNs <= ns)
                state = {ThreadState::InCall, {ns, call->endNs}, all[at]};
            if (span != work.end() && span->startNs <= ns)
                state = {ThreadState::InTracer, {ns, span->endNs}, state.call};
            else if (span != work.end())
                state.range.endNs = std::min(state.range.endNs, span->startNs);
            ns = state.range.endNs = std::min(state.range.endNs, range.endNs);
            visit(state);
        }
    }

private:
    const Trace& m_trace;
    std::vector<std::vector<Index>> m_calls;
    std::vector<std::vector<TimeRange>> m_tracerWork;
};

} // namespace gapline
