#include "model/analysis/hidden_waits.h"

#include "model/analysis/host_moments.h"
#include "model/analysis/policy.h"

namespace gapline {

bool endsJustAfter(const TimeRange& range, int64_t ns)
{
    const int64_t beforeNs = ns - range.startNs;
    const int64_t afterNs = range.endNs - ns;
    const bool isBeyondChance = beforeNs >= policy::kLongestEnqueueNs;
    return isBeyondChance && afterNs >= 0 && !policy::isMost(afterNs, beforeNs);
}

bool endsPromptlyAfter(const TimeRange& range, int64_t ns)
{
    const int64_t promptNs = std::max(policy::kWakingNs, scaled(range.lengthNs(), policy::kNegligibleShare));
    return endsJustAfter(range, ns) && range.endNs - ns <= promptNs;
}

HiddenWaits::HiddenWaits(const Evidence& evidence) : m_evidence(evidence), m_calledBack(evidence.trace.processes.size())
{
    const Trace& trace = evidence.trace;
    std::vector<bool> setsCallback;
    for (const Function& function : trace.functions) {
        m_polls.push_back(function.name == "clGetEventInfo");
        setsCallback.push_back(function.name == "clSetEventCallback");
    }
    for (const Call& call : trace.calls) {
        const Index command = setsCallback[call.function] ? trace.commandOfEvent(call.object()) : kNoIndex;
        if (const Index work = command != kNoIndex ? evidence.dependencies.completionOf(command).command : kNoIndex;
            work != kNoIndex)
            m_calledBack[trace.threads[call.thread].process].push_back(work);
    }
    for (std::vector<Index>& commands : m_calledBack)
        std::sort(commands.begin(), commands.end(),
                  [&](Index a, Index b) { return trace.commands[a].overNs() < trace.commands[b].overNs(); });
}

HiddenWaits::Found HiddenWaits::in(Index thread, const TimeRange& range) const
{
    const Trace& trace = m_evidence.trace;
    Found found;
    // It has waited for a command if it asked about it both before its end and after.
    Found asked;
    for (const Index i : m_evidence.threads.callsFrom(thread, range.startNs)) {
        const Call& call = trace.calls[i];
        if (call.startNs >= range.endNs)
            break;
        const Index command = m_polls[call.function] ? trace.commandOfEvent(call.object()) : kNoIndex;
        const Readiness work = command != kNoIndex ? m_evidence.dependencies.completionOf(command) : Readiness();
        if (work.command != kNoIndex && call.endNs < work.ns && asked.command != work.command)
            asked = {work.command,
                     asked.command != kNoIndex ? asked.ownNs : std::max<int64_t>(0, call.startNs - range.startNs)};
        else if (work.command != kNoIndex && call.endNs >= work.ns && asked.command == work.command)
            found = asked;
    }
    if (found.command != kNoIndex)
        return found;
    const std::span<const Index> commands = calledBackIn(thread, range);
    const int64_t endNs = commands.empty() ? range.startNs : trace.commands[commands.back()].overNs();
    if (!endsJustAfter(range, endNs))
        return found;

    // Samples tell a wait from work that happened to end then, and how long the thread worked before it slept.
    const HostTimes before = timesIn(trace, thread, {range.startNs, endNs});
    if (before.sleepingNs > 0)
        return {commands.back(), std::min(before.awakeNs(), endNs - range.startNs)};
    const int64_t laterNs = timesIn(trace, thread, {endNs, range.endNs}).runningNs;
    const bool worksOn =
        before.sampleCount > 0 && !policy::isLittle(std::min(laterNs, range.endNs - endNs), range.lengthNs());
    return worksOn ? Found() : Found{commands.back()};
}

std::span<const Index> HiddenWaits::calledBackIn(Index thread, const TimeRange& range) const
{
    const Trace& trace = m_evidence.trace;
    const std::vector<Index>& commands = m_calledBack[trace.threads[thread].process];
    const auto after = [&](int64_t ns) {
        return std::partition_point(commands.begin(), commands.end(),
                                    [&](Index i) { return trace.commands[i].overNs() <= ns; });
    };
    return {after(std::min(range.startNs, range.endNs)), after(range.endNs)};
}

Index HiddenWaits::soleCallbackIn(Index thread, const TimeRange& range) const
{
    const std::span<const Index> commands = calledBackIn(thread, range);
    if (commands.empty())
        return kNoIndex;
    const Command& last = m_evidence.trace.commands[commands.back()];
    const bool isLastOfAll = m_evidence.activityOf(last).busyIn({last.overNs(), range.endNs}) == 0;
    return endsJustAfter(range, last.overNs()) && (commands.size() == 1 || isLastOfAll) ? commands.back() : kNoIndex;
}

} // namespace gapline
