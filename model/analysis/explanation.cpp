#include "model/analysis/explanation.h"

#include "model/analysis/host_moments.h"
#include "model/analysis/policy.h"
#include "model/analysis/wait_verdict.h"
#include "model/base/statistics.h"
#include "model/base/text.h"

#include <map>

namespace gapline {
namespace {

constexpr size_t kMostShownCalls = 200;

class Explainer {
public:
    explicit Explainer(const Evidence& evidence) : m_evidence(evidence), m_trace(evidence.trace) {}

    Explanation ofGap(const Gap& gap, const TimeRange& part)
    {
        collect(gap, part);
        const std::string lead = leadOf(part.lengthNs());
        if (part.lengthNs() == gap.lengthNs())
            m_result.text = fmt::format("The device was idle for {} before {}{} {}.", formatDuration(gap.lengthNs()),
                                        command(gap.after), lead, reason());
        else
            m_result.text = fmt::format("The device was idle{} {}.", lead, reason());
        // Only where a host time meets a device time.
        const bool meetsDevice =
            part.startNs == gap.startNs || part.endNs >= m_evidence.causes.stagesOf(gap).host.range.endNs;
        if (m_trace.commands[gap.after].isEstimated ||
            (gap.before != kNoIndex && m_trace.commands[gap.before].isEstimated))
            m_result.text += " This is an estimate, since a command beside it was not timed.";
        else if (meetsDevice)
            noteClock(m_trace.commands[gap.after]);
        return finish();
    }

    Explanation ofStage(Index index, std::string_view stage, const TimeRange& range)
    {
        m_result.text = fmt::format("It was {} for {}.", stage, formatDuration(range.lengthNs()));
        explainWait(m_trace.commands[index], range);
        return finish();
    }

    Explanation ofCommand(Index index)
    {
        const Command& shown = m_trace.commands[index];
        if (!m_evidence.splitWait(index))
            return {};
        const TimeRange wait{shown.ns[Queued], shown.ns[Start]};
        std::string& text = m_result.text = fmt::format("It waited {} to start.", formatDuration(wait.lengthNs()));
        explainWait(shown, wait);
        const Index previous = m_evidence.dependencies.previousOf(index);
        if (previous != kNoIndex && !m_trace.queues[shown.queue].outOfOrder &&
            m_trace.commands[previous].isTimedWork() && m_trace.commands[previous].ns[End] > shown.ns[Start])
            text +=
                fmt::format(" It seems to overlap the command before it by {}: that is clock noise, not concurrency.",
                            formatDuration(m_trace.commands[previous].ns[End] - shown.ns[Start]));
        return finish();
    }

    Explanation ofCall(Index index)
    {
        const Call& call = m_trace.calls[index];
        const std::optional<BlockingSplit> split = splitBlockingCall(m_trace, m_evidence.dependencies, index);
        if (!split)
            return ofPlainCall(call);
        m_result.text = fmt::format(
            "It spent {} waiting for the device{}, and {} returning after the work was over.",
            formatDuration(split->waitingNs),
            call.hasCommand ? fmt::format(" to start on it, {} on its own transfer", formatDuration(split->ownNs)) : "",
            formatDuration(split->wakingNs));
        const WaitVerdict verdict = judgeWait(m_evidence, index);
        if (verdict.isRequired()) {
            m_result.text += fmt::format(" The wait is required: {}.", textOf(verdict.reason));
            return m_result;
        }
        const Safety safety = verdict.conditions.safety();
        m_result.text += fmt::format(" Removing the wait is {} {}. {}",
                                     safety.level == Safety::Safe ? "safe:" : "safe if", safety.reason, safety.unseen);
        return m_result;
    }

private:
    struct Longest {
        IdlePiece piece{.range = {0, 0}};
        Index command = kNoIndex;
    };

    Explanation ofPlainCall(const Call& call)
    {
        if (!call.hasCommand || ofCommand(call.command()).text.empty())
            return {};
        m_result.text = fmt::format("It enqueued {}. {}", command(call.command()), m_result.text);
        return m_result;
    }

    /// Says what the device did during a command's wait, or during a stage of that.
    void explainWait(const Command& waiter, const TimeRange& wait)
    {
        const DeviceActivity& activity = m_evidence.activityOf(waiter);
        for (const Gap& gap : activity.gapsIn(wait)) {
            if (gap.isIdle)
                collect(gap, wait);
        }
        const int64_t idleNs = activity.idleIn(wait);
        const int64_t untimedNs = activity.untimedIn(wait);
        const int64_t behindNs = wait.lengthNs() - idleNs - untimedNs;
        const auto amountOf = [&](int64_t ns) { return ns < wait.lengthNs() ? formatDuration(ns) : "all of that"; };
        std::string& text = m_result.text;
        if (behindNs > 0)
            text += fmt::format(" For {} it was behind earlier work, which is normal.", amountOf(behindNs));
        if (idleNs > 0)
            text += fmt::format(" For {} the device was idle{} {}.", amountOf(idleNs), leadOf(idleNs), reason());
        if (untimedNs > 0)
            text += fmt::format(" For {} commands without times may have run.", amountOf(untimedNs));
    }

    void collect(const Gap& gap, const TimeRange& range)
    {
        m_evidence.causes.walk(gap, range, [&](const IdlePiece& piece) {
            m_result.causes[piece.cause] += piece.range.lengthNs();
            Longest& longest = m_longest[piece.cause];
            if (piece.range.lengthNs() > longest.piece.range.lengthNs())
                longest = {piece, gap.after};
            if (piece.cause != Cause::HostApi)
                return;
            auto& [ns, calls] = m_functions[m_trace.calls[piece.call].function];
            ns += piece.range.lengthNs();
            if (calls.size() < kMostShownCalls)
                calls.push_back(piece.call);
        });
    }

    std::string command(Index index) const { return m_trace.nounOf(m_trace.commands[index]); }

    /// Names a call, and lights it up.
    std::string call(Index index)
    {
        m_result.calls.push_back(index);
        return m_trace.describeCall(index);
    }

    std::string leadOf(int64_t idleNs) const
    {
        const int64_t ns = m_result.causes[m_result.causes.largest()];
        return ratio(ns, idleNs) > policy::kSaturatedShare ? ", because"
                                                           : fmt::format(". For {} of that,", formatDuration(ns));
    }

    std::string reason()
    {
        const Cause cause = m_result.causes.largest();
        const auto& [piece, next] = m_longest[cause];
        if (next == kNoIndex)
            return "the trace does not show why";
        const Command& waiter = m_trace.commands[next];
        switch (cause) {
        case Cause::Dependency: {
            const Readiness& ready = m_evidence.dependencies.readinessOf(next);
            if (ready.userEvent != kNoIndex)
                return fmt::format("{} waited for a user event, until {}", command(next), call(ready.userEvent));
            return fmt::format("{} waited for {} on {}", command(next), command(ready.command),
                               deviceTitle(m_trace, m_trace.deviceOf(m_trace.commands[ready.command])));
        }
        case Cause::NotSubmitted:
            return fmt::format("the driver had not submitted {}{}", command(next), describeFlush(waiter));
        case Cause::LaunchLatency:
            if (waiter.call != kNoIndex)
                m_result.calls.push_back(waiter.call);
            return fmt::format("{} was submitted and ready, and the driver or the device had yet to start it",
                               command(next));
        case Cause::SyncReturn:
            return fmt::format("the thread had not yet returned from {}, whose work was over", call(piece.call));
        case Cause::HostApi: {
            const std::vector<Index>& calls =
                std::max_element(m_functions.begin(), m_functions.end(), [](const auto& a, const auto& b) {
                    return a.second.first < b.second.first;
                })->second.second;
            m_result.calls = calls;
            return fmt::format("the thread was in {}, and had not yet queued {}", call(calls[0]), command(next));
        }
        case Cause::HostCode: {
            m_result.hostCode = piece.range;
            const std::string from = piece.call != kNoIndex ? "between " + call(piece.call) + " and " : "before ";
            const Index thread = m_trace.calls[waiter.call].thread;
            const HostTimes times = timesIn(m_trace, thread, piece.range);
            const std::string state =
                times.sleepingNs > times.awakeNs() ? "the thread was asleep, " : "the program was in its own code, ";
            return state + from + call(piece.next != kNoIndex ? piece.next : waiter.call);
        }
        case Cause::Tracer:
            return "the thread was in Gapline's tracer";
        default:
            return waiter.has(Queued)
                       ? "the trace does not show why"
                       : "of something that the trace cannot tell, since it has no queued and submit times";
        }
    }

    std::string describeFlush(const Command& waiter)
    {
        if (waiter.call == kNoIndex || m_trace.calls[waiter.call].blocks)
            return {};
        m_result.calls.push_back(waiter.call);
        if (waiter.ns[Submit] <= m_trace.calls[waiter.call].endNs)
            return "; it did so before the enqueue returned";
        const Index flush = m_evidence.dependencies.flushOf(m_trace.calls[waiter.call].command(), waiter.ns[Submit]);
        if (flush == kNoIndex)
            return ", and no flush was seen";
        return fmt::format("; it did so {} after {} began",
                           formatDuration(waiter.ns[Submit] - m_trace.calls[flush].startNs), call(flush));
    }

    void noteClock(const Command& command)
    {
        const Cause cause = m_result.causes.largest();
        const int64_t errorNs = m_trace.devices[m_trace.deviceOf(command)].clockErrorNs.value_or(0);
        const bool isOnHost = cause >= Cause::SyncReturn && cause <= Cause::Tracer;
        if (isOnHost && policy::isMost(errorNs, m_result.causes[cause]))
            m_result.text +=
                fmt::format(" That is approximate: the clocks agree only within {}.", formatDuration(errorNs));
    }

    Explanation finish()
    {
        m_result.calls.erase(std::unique(m_result.calls.begin(), m_result.calls.end()), m_result.calls.end());
        return m_result;
    }

    const Evidence& m_evidence;
    const Trace& m_trace;
    Explanation m_result;
    std::map<Cause, Longest> m_longest;
    std::map<Index, std::pair<int64_t, std::vector<Index>>> m_functions;
};

Phase phaseIn(const Evidence& evidence, const TimeRange& range)
{
    const Trace& trace = evidence.trace;
    if (evidence.work.isEmpty() || range.isEmpty())
        return {};
    Phase phase{range, std::vector<Total>(trace.functions.size())};
    for (Index thread = 0; thread < trace.threads.size(); ++thread) {
        for (const Index i : evidence.threads.callsFrom(thread, range.startNs)) {
            const Call& call = trace.calls[i];
            if (call.startNs >= range.endNs)
                break;
            ++phase.functions[call.function].count;
            addTo(phase.functions[call.function].totalNs, range.within({call.startNs, call.endNs}).lengthNs());
        }
    }
    for (size_t i = 0; i < trace.functions.size(); ++i)
        phase.functions[i].name = trace.functions[i].name;
    std::erase_if(phase.functions, [](const Total& total) { return total.count == 0; });
    std::stable_sort(phase.functions.begin(), phase.functions.end(),
                     [](const Total& a, const Total& b) { return a.totalNs > b.totalNs; });
    return phase;
}

} // namespace

Explanation explain(const Evidence& evidence, const Item& item)
{
    Explainer explainer(evidence);
    switch (item.kind) {
    case Item::Gap:
        return explainPartOfGap(evidence, evidence.gap(item), evidence.extentOf(item));
    case Item::Command:
        return explainer.ofCommand(item.index);
    case Item::Call:
        return explainer.ofCall(item.index);
    default:
        return {};
    }
}

Explanation explainPartOfGap(const Evidence& evidence, const Gap& gap, const TimeRange& part)
{
    return gap.isIdle ? Explainer(evidence).ofGap(gap, part) : Explanation();
}

Explanation explainStage(const Evidence& evidence, Index command, std::string_view stage, const TimeRange& range)
{
    return Explainer(evidence).ofStage(command, stage, range);
}

Phase startUpOf(const Evidence& evidence)
{
    return phaseIn(evidence, {evidence.trace.startNs, evidence.work.startNs});
}

Phase tailOf(const Evidence& evidence)
{
    return phaseIn(evidence, {evidence.work.endNs, evidence.trace.endNs});
}

} // namespace gapline
