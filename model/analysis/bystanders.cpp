#include "model/analysis/bystanders.h"

#include "model/analysis/host_moments.h"
#include "model/analysis/policy.h"

namespace gapline {
namespace {

/// What a thread has enqueued.
struct Work {
    int64_t count = 0;
    int64_t runNs = 0;
    TimeRange range{0, 0};
    Index lastSite = 0;
};

std::vector<Work> sumWorkByThread(const Trace& trace)
{
    std::vector<Work> works(trace.threads.size());
    for (const Command& command : trace.commands) {
        if (command.call == kNoIndex)
            continue;
        const Call& call = trace.calls[command.call];
        Work& work = works[call.thread];
        if (work.count++ == 0)
            work.range.startNs = call.startNs;
        work.range.endNs = std::max({work.range.endNs, call.endNs, command.overNs()});
        work.lastSite = call.site;
        if (command.isTimedWork())
            addTo(work.runNs, command.runNs());
    }
    return works;
}

/// As a driver's thread for callbacks does.
bool onlyAsksAndReleases(const Trace& trace, std::span<const Index> calls)
{
    return std::ranges::all_of(calls, [&](Index i) {
        const CallRole role = trace.roleOf(trace.calls[i]);
        return !trace.calls[i].blocks &&
               (role == CallRole::Query || role == CallRole::Retain || role == CallRole::Release);
    });
}

/// How long a thread sleeps between its bursts of calls. Nothing if it keeps no such beat.
std::optional<int64_t> periodOf(const Trace& trace, Index thread, std::span<const Index> calls)
{
    std::vector<int64_t> restsNs;
    HostTimes times;
    for (size_t i = 1; i < calls.size(); ++i) {
        const TimeRange rest{trace.calls[calls[i - 1]].endNs, trace.calls[calls[i]].startNs};
        if (rest.lengthNs() < policy::kLateNs)
            continue;
        restsNs.push_back(rest.lengthNs());
        times.add(samplesIn(trace, thread, rest));
    }
    if (std::ssize(restsNs) < policy::kLeastRepeats || policy::isSome(times.runningNs, times.totalNs()))
        return std::nullopt;
    const int64_t periodNs = median(restsNs);
    const auto isOnBeat = [&](int64_t ns) { return !policy::isSome(std::abs(ns - periodNs), periodNs); };
    if (!policy::isMost(std::ranges::count_if(restsNs, isOnBeat), std::ssize(restsNs)))
        return std::nullopt;
    return periodNs;
}

/// A monitor wakes by the clock and does little on the device. It stops when the main work does, as only a thread that
/// is told to stop would. One that stops sooner or later may have a number of rounds to do, for which the run waits.
bool isMonitor(const Trace& trace, Index thread, std::span<const Index> calls, const Work& own, const Work& main)
{
    // A thread that runs the same code as the main one is of the same pool.
    if (own.lastSite != 0 && own.lastSite == main.lastSite)
        return false;
    const bool runsBeside = policy::isMost(own.range.within(main.range).lengthNs(), own.range.lengthNs());
    if (!runsBeside || !policy::isLittle(own.runNs, main.runNs))
        return false;
    const std::optional<int64_t> periodNs = periodOf(trace, thread, calls);
    return periodNs && std::abs(own.range.endNs - main.range.endNs) / policy::kClearFactor <= *periodNs;
}

} // namespace

Bystanders::Bystanders(const Trace& trace, const Threads& threads)
    : m_threads(trace.threads.size()), m_queues(trace.queues.size())
{
    if (trace.commands.empty() || trace.threads.size() <= 1)
        return;
    const std::vector<Work> works = sumWorkByThread(trace);
    const Work& main = *std::ranges::max_element(works, {}, &Work::runNs);
    for (Index thread = 0; thread < trace.threads.size(); ++thread) {
        const std::span<const Index> calls = threads.callsOf(thread);
        m_threads[thread] = onlyAsksAndReleases(trace, calls) || isMonitor(trace, thread, calls, works[thread], main);
    }
    m_queues.flip();
    for (const Command& command : trace.commands) {
        if (command.call == kNoIndex || !m_threads[trace.calls[command.call].thread])
            m_queues[command.queue] = false;
    }
}

} // namespace gapline
