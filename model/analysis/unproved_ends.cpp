#include "model/analysis/unproved_ends.h"

#include "model/analysis/policy.h"

namespace gapline {
namespace {

/// For an event of a marker, the work before it on its queue.
std::vector<bool> findWatched(const Trace& trace)
{
    std::vector<bool> watches;
    watches.reserve(trace.functions.size());
    for (const Function& function : trace.functions)
        watches.push_back(function.name == "clGetEventInfo" || function.name == "clSetEventCallback");
    std::vector<bool> isWatched(trace.commands.size());
    for (const Call& call : trace.calls) {
        const Index command = watches[call.function] ? trace.commandOfEvent(call.object()) : kNoIndex;
        if (command != kNoIndex)
            isWatched[command] = true;
    }
    std::vector<bool> passesOn(trace.queues.size());
    for (size_t i = isWatched.size(); i-- > 0;) {
        const Command& command = trace.commands[i];
        isWatched[i] = isWatched[i] || passesOn[command.queue];
        passesOn[command.queue] = isWatched[i] && !command.isWork();
    }
    return isWatched;
}

/// For each process, when its enqueues began, in order.
std::vector<std::vector<int64_t>> findEnqueues(const Trace& trace)
{
    std::vector<std::vector<int64_t>> enqueuesNs(trace.processes.size());
    for (const Command& command : trace.commands) {
        if (command.call != kNoIndex && command.isWork())
            enqueuesNs[trace.queues[command.queue].process].push_back(trace.calls[command.call].startNs);
    }
    for (std::vector<int64_t>& timesNs : enqueuesNs)
        std::ranges::sort(timesNs);
    return enqueuesNs;
}

/// A program that polls a command's event, or has a callback on it, can wait for it with no call that says so. Its
/// next enqueue then tells when the command ended.
void extendWatchedCommands(Trace& trace, std::span<const int64_t> limitsNs)
{
    const std::vector<bool> isWatched = findWatched(trace);
    if (std::find(isWatched.begin(), isWatched.end(), true) == isWatched.end())
        return;
    const std::vector<std::vector<int64_t>> enqueuesNs = findEnqueues(trace);
    const auto silenceAfter = [&](const Command& command) {
        const std::vector<int64_t>& timesNs = enqueuesNs[trace.queues[command.queue].process];
        const auto next = std::ranges::upper_bound(timesNs, command.overNs());
        return next != timesNs.end() ? *next - command.overNs() : 0;
    };

    std::map<Index, std::vector<int64_t>> silencesNs; // By name.
    for (Index i = 0; i < trace.commands.size(); ++i) {
        if (const Command& command = trace.commands[i]; isWatched[i] && command.isMeasuredWork())
            silencesNs[command.name].push_back(silenceAfter(command));
    }
    std::map<Index, int64_t> usualNs;
    for (auto& [name, ns] : silencesNs)
        usualNs[name] = quantile(ns, policy::kSaturatedShare);

    for (Index i = 0; i < trace.commands.size(); ++i) {
        Command& command = trace.commands[i];
        if (!isWatched[i] || !command.isEstimated)
            continue;
        const int64_t lateNs = silenceAfter(command) - usualNs[command.name];
        if (lateNs > std::max(policy::kWakingNs, usualNs[command.name]))
            command.untimedNs += std::clamp<int64_t>(std::min(limitsNs[i], trace.endNs) - command.overNs(), 0, lateNs);
    }
}

/// For each command, the time from its end until the next work is enqueued on its queue, or the trace ends.
std::vector<int64_t> silencesOnQueues(const Trace& trace)
{
    std::vector<int64_t> nextEnqueuesNs(trace.queues.size(), trace.endNs);
    std::vector<int64_t> silencesNs(trace.commands.size());
    for (size_t i = silencesNs.size(); i-- > 0;) {
        const Command& command = trace.commands[i];
        if (!command.isWork() || command.call == kNoIndex)
            continue;
        if (command.hasRun())
            silencesNs[i] = std::max<int64_t>(0, nextEnqueuesNs[command.queue] - command.overNs());
        nextEnqueuesNs[command.queue] = trace.calls[command.call].startNs;
    }
    return silencesNs;
}

/// Work that overlaps the host's, or another queue's, delays nothing that the trace could show.
void extendOverlappedCommands(Trace& trace, std::span<const int64_t> limitsNs)
{
    const std::vector<int64_t> silencesNs = silencesOnQueues(trace);
    std::map<Index, std::vector<int64_t>> measuredNs; // By name.
    for (Index i = 0; i < trace.commands.size(); ++i) {
        if (trace.commands[i].isMeasuredWork())
            measuredNs[trace.commands[i].name].push_back(silencesNs[i]);
    }
    // A silence that was measured only once, as after a first launch, is no habit.
    std::map<Index, int64_t> secondLongestNs;
    for (auto& [name, ns] : measuredNs) {
        std::ranges::sort(ns, std::greater());
        secondLongestNs[name] = ns.size() > 1 ? ns[1] : 0;
    }

    for (Index i = 0; i < trace.commands.size(); ++i) {
        Command& command = trace.commands[i];
        if (!command.isEstimated)
            continue;
        const int64_t unprovedNs = std::min(silencesNs[i], limitsNs[i] - command.overNs());
        if (unprovedNs > std::max(policy::kTrustedSilenceNs, policy::kClearFactor * secondLongestNs[command.name]))
            command.untimedNs += unprovedNs;
    }
}

} // namespace

void extendUnprovedEnds(Trace& trace, std::span<const int64_t> limitsNs)
{
    extendWatchedCommands(trace, limitsNs);
    extendOverlappedCommands(trace, limitsNs);
}

} // namespace gapline
