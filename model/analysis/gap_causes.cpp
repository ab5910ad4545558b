#include "model/analysis/gap_causes.h"

namespace gapline {

GapStages GapCauses::stagesOf(const Gap& gap) const
{
    const Command& command = m_trace.commands[gap.after];
    const Readiness& ready = m_dependencies.readinessOf(gap.after);
    int64_t fromNs = gap.startNs;
    const auto until = [&](int64_t ns, Cause cause) {
        const int64_t toNs = std::clamp(ns, fromNs, gap.endNs);
        return IdlePiece{cause, {std::exchange(fromNs, toNs), toNs}, command.call};
    };
    const bool hasQueued = command.has(Queued);
    const bool isClear = ready.isKnown && command.has(Submit);
    const bool hasCall = command.call != kNoIndex;
    return {until(m_trace.enqueuedNs(command), Cause::Unknown),
            // Without its stamp, the command was queued at some time in its call.
            until(!hasQueued && hasCall ? std::min(m_trace.calls[command.call].endNs,
                                                   command.has(Submit) ? command.ns[Submit] : gap.endNs)
                                        : fromNs,
                  Cause::Unknown),
            until(ready.ns, Cause::Dependency),
            until(command.ns[Submit], isClear ? Cause::NotSubmitted : Cause::Unknown),
            until(gap.endNs, isClear ? Cause::LaunchLatency : Cause::Unknown)};
}

void GapCauses::walkHost(const Command& command, const TimeRange& range,
                         const std::function<void(const IdlePiece&)>& visit) const
{
    m_threads.walk(m_trace.calls[command.call].thread, range, [&](const ThreadState& state) {
        if (state.kind == ThreadState::InTracer)
            return visit({Cause::Tracer, state.range, state.call});
        if (state.kind == ThreadState::OwnCode)
            return visit({m_trace.hasAllCalls ? Cause::HostCode : Cause::Unknown, state.range, state.call, state.next});
        if (!m_trace.calls[state.call].blocks || state.call == command.call)
            return visit({Cause::HostApi, state.range, state.call});
        const Readiness work = m_dependencies.workOf(state.call);
        const int64_t overNs = std::clamp(work.ns, state.range.startNs, state.range.endNs);
        if (overNs > state.range.startNs)
            visit({Cause::HostApi, {state.range.startNs, overNs}, state.call});
        if (overNs < state.range.endNs)
            visit({work.isKnown ? Cause::SyncReturn : Cause::Unknown, {overNs, state.range.endNs}, state.call});
    });
}

void GapCauses::walk(const Gap& gap, const TimeRange& range, const std::function<void(const IdlePiece&)>& visit) const
{
    const Command& command = m_trace.commands[gap.after];
    const auto visitWithin = [&](IdlePiece piece) {
        piece.range = piece.range.within(range);
        if (!piece.range.isEmpty())
            visit(piece);
    };
    const GapStages stages = stagesOf(gap);
    if (command.call != kNoIndex)
        walkHost(command, stages.host.range.within(range), visit);
    else
        visitWithin(stages.host);
    std::ranges::for_each(stages.afterHost(), visitWithin);
}

CauseTimes GapCauses::sum(const DeviceActivity& activity, const TimeRange& range, const Job& job) const
{
    CauseTimes times;
    const std::span<const Gap> gaps = activity.gapsIn(range);
    for (size_t i = 0; i < gaps.size(); ++i) {
        job.step("Explaining gaps", i, gaps.size());
        if (gaps[i].isIdle)
            walk(gaps[i], range, [&](const IdlePiece& piece) { times[piece.cause] += piece.range.lengthNs(); });
    }
    return times;
}

void GapCauses::explain(DeviceActivity& activity, const Job& job) const
{
    for (size_t i = 0; i < activity.gaps.size(); ++i) {
        job.step("Explaining gaps", i, activity.gaps.size());
        Gap& gap = activity.gaps[i];
        if (!gap.isIdle)
            continue;
        CauseTimes times;
        walk(gap, {}, [&times](const IdlePiece& piece) { times[piece.cause] += piece.range.lengthNs(); });
        gap.cause = times.largest();
        for (const Cause cause : kCauses)
            activity.idleByCause[cause] += times[cause];
    }
}

} // namespace gapline
