#include "model/analysis/device_activity.h"

#include "model/base/search.h"

#include <algorithm>
#include <utility>

namespace gapline {
namespace {

struct Interval {
    int64_t startNs;
    int64_t endNs;
    Index command;
};

struct DeviceWork {
    std::vector<Interval> runs;
    std::vector<Interval> untimed; ///< Where a command without times may have run.
    int64_t overNs = kNoTime;      ///< The last that a wait or a timed command shows of such commands.
    int64_t estimatedCount = 0;
    int64_t withoutTimesCount = 0;
    int64_t abandonedCount = 0;

    void addUntimed(const Interval& interval)
    {
        untimed.push_back(interval);
        overNs = std::max(overNs, interval.endNs);
    }
};

void sortByStart(std::vector<Interval>& intervals)
{
    const auto earlier = [](const Interval& a, const Interval& b) { return a.startNs < b.startNs; };
    if (!std::is_sorted(intervals.begin(), intervals.end(), earlier))
        std::stable_sort(intervals.begin(), intervals.end(), earlier);
}

/// Sums the union of intervals that come in order of their starts.
struct Coverage {
    int64_t untilNs = kNoTime;
    int64_t totalNs = 0;

    void add(const Interval& run)
    {
        totalNs += std::max<int64_t>(0, run.endNs - std::max(run.startNs, untilNs));
        untilNs = std::max(untilNs, run.endNs);
    }
};

constexpr int64_t kNeverAwaited = INT64_MAX;

/// For each command, the first wait or timed command that shows it to be over. It is after the trace for one that is
/// waited for without an end.
std::vector<int64_t> findDeadlines(const Trace& trace, const Dependencies& dependencies)
{
    std::vector<int64_t> deadlinesNs(trace.commands.size(), kNeverAwaited);
    const auto limit = [&](std::span<const Index> commands, int64_t ns) {
        for (const Index command : commands)
            deadlinesNs[command] = std::min(deadlinesNs[command], ns);
    };
    dependencies.forEachWait([&](Index index, std::span<const Index> commands) {
        const Call& call = trace.calls[index];
        // A driver can return from a blocking write before it has run.
        const bool isWrite = call.hasCommand && trace.commands[call.command()].does(effect::ReadsHost);
        limit(commands, call.isOpen || isWrite ? trace.endNs + 1 : call.endNs);
    });
    for (auto i = static_cast<Index>(deadlinesNs.size()); i-- > 0;) {
        const Command& command = trace.commands[i];
        limit(dependencies.prerequisitesOf(i), command.isTimedWork() ? command.ns[Start] : deadlinesNs[i]);
    }
    return deadlinesNs;
}

/// For each device. Zero if it has none.
std::vector<Index> findLastTimed(const Trace& trace)
{
    std::vector<Index> lastTimed(trace.devices.size());
    for (Index i = 0; i < trace.commands.size(); ++i) {
        if (trace.commands[i].isTimedWork())
            lastTimed[trace.deviceOf(trace.commands[i])] = i;
    }
    return lastTimed;
}

bool isMadeAfter(const Trace& trace, const Queue& queue, const TimeRange& pause)
{
    const Index creation = queue.object != kNoIndex ? trace.objects[queue.object].createdBy : kNoIndex;
    return creation != kNoIndex && trace.calls[creation].startNs >= pause.endNs;
}

std::vector<DeviceWork> collectWork(const Trace& trace, const Dependencies& dependencies)
{
    std::vector<int64_t> deadlinesNs;
    std::vector<Index> lastTimed;
    std::vector<DeviceWork> work(trace.devices.size());
    std::vector<int64_t> lastEndNs(trace.queues.size(), kNoTime); // Of the timed commands of an in-order queue.
    std::vector<size_t> nextPause(trace.queues.size());
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Command& command = trace.commands[i];
        const Queue& queue = trace.queues[command.queue];
        DeviceWork& device = work[queue.device];
        if (!command.isWork() || command.state == CommandState::Failed)
            continue;
        // What was enqueued in a pause can still be running until the queue's first command after it starts.
        for (size_t& pause = nextPause[command.queue];
             command.hasRun() && pause < trace.pauses.size() && trace.pauses[pause].startNs < trace.enqueuedNs(command);
             ++pause) {
            if (!isMadeAfter(trace, queue, trace.pauses[pause]))
                device.untimed.push_back({trace.pauses[pause].startNs, command.ns[Start], i});
        }
        if (command.hasRun()) {
            device.runs.push_back({command.ns[Start], command.ns[End], i});
            if (command.untimedNs > 0)
                device.addUntimed({command.ns[End], command.overNs(), i});
            if (!queue.outOfOrder)
                lastEndNs[command.queue] = command.ns[End];
            device.estimatedCount += command.isEstimated;
            continue;
        }
        if (deadlinesNs.empty()) {
            deadlinesNs = findDeadlines(trace, dependencies);
            lastTimed = findLastTimed(trace);
        }
        const int64_t deadlineNs = deadlinesNs[i];
        if (command.state == CommandState::Unfinished && deadlineNs == kNeverAwaited && i < lastTimed[queue.device]) {
            ++device.abandonedCount;
            continue;
        }
        ++device.withoutTimesCount;
        device.untimed.push_back({std::max(trace.enqueuedNs(command), lastEndNs[command.queue]), deadlineNs, i});
        if (command.state == CommandState::Untimed && deadlineNs <= trace.endNs)
            device.overNs = std::max(device.overNs, deadlineNs);
    }
    return work;
}

void measure(const Trace& trace, DeviceWork& work, DeviceActivity& activity)
{
    activity.timedCount = std::ssize(work.runs);
    activity.commandCount = activity.timedCount + work.withoutTimesCount;
    activity.estimatedCount = work.estimatedCount;
    activity.abandonedCount = work.abandonedCount;
    if (work.runs.empty())
        return;
    sortByStart(work.runs);
    sortByStart(work.untimed);
    activity.gaps.reserve(work.runs.size());
    activity.startNs = work.runs.front().startNs;
    for (const Interval& run : work.runs)
        activity.startNs = std::min(activity.startNs, trace.enqueuedNs(trace.commands[run.command]));

    Coverage busy{activity.startNs};
    Coverage kernels;
    Coverage transfers;
    Index last = kNoIndex;
    auto untimed = work.untimed.begin();
    int64_t untimedUntilNs = kNoTime;
    const auto addGap = [&](const TimeRange& range, Index after, bool isIdle) {
        if (range.isEmpty())
            return;
        activity.gaps.push_back(
            {range.startNs, range.endNs, activity.idleNs, activity.idleNs + activity.untimedNs, last, after, isIdle});
        (isIdle ? activity.idleNs : activity.untimedNs) += range.lengthNs();
    };
    for (const Interval& run : work.runs) {
        if (run.startNs > busy.untilNs) {
            for (; untimed != work.untimed.end() && untimed->startNs < run.startNs; ++untimed)
                untimedUntilNs = std::max(untimedUntilNs, untimed->endNs);
            int64_t idleFromNs = std::clamp(untimedUntilNs, busy.untilNs, run.startNs);
            if (trace.overlapsPause({busy.untilNs, run.startNs}))
                idleFromNs = run.startNs;
            addGap({busy.untilNs, idleFromNs}, run.command, false);
            addGap({idleFromNs, run.startNs}, run.command, true);
        }
        if (run.endNs >= busy.untilNs)
            last = run.command;
        busy.add(run);
        (trace.commands[run.command].kind() == CommandKind::Kernel ? kernels : transfers).add(run);
    }
    activity.endNs = std::max(busy.untilNs, work.overNs);
    addGap({busy.untilNs, activity.endNs}, last, false);
    activity.busyNs = busy.totalNs;
    activity.kernelNs = kernels.totalNs;
    activity.transferNs = transfers.totalNs;
}

} // namespace

std::span<const Gap> DeviceActivity::gapsIn(const TimeRange& range) const
{
    static thread_local size_t hint = 0;
    const auto end = partitionPointNear(gaps, hint, [&](const Gap& gap) { return gap.startNs < range.endNs; });
    const auto first = partitionPointNear(gaps, hint, [&](const Gap& gap) { return gap.endNs <= range.startNs; });
    return {first, std::max(first, end)};
}

int64_t DeviceActivity::idleIn(const TimeRange& range) const
{
    const std::span<const Gap> found = gapsIn(range);
    const auto idleUntil = [](const Gap& gap, int64_t ns) {
        return gap.idleBeforeNs + (gap.isIdle ? std::clamp(ns, gap.startNs, gap.endNs) - gap.startNs : 0);
    };
    return found.empty() || range.isEmpty()
               ? 0
               : idleUntil(found.back(), range.endNs) - idleUntil(found.front(), range.startNs);
}

int64_t DeviceActivity::busyIn(const TimeRange& range) const
{
    const TimeRange active = range.within({startNs, endNs});
    const std::span<const Gap> found = gapsIn(active);
    const auto notBusyUntil = [](const Gap& gap, int64_t ns) {
        return gap.notBusyBeforeNs + std::clamp(ns, gap.startNs, gap.endNs) - gap.startNs;
    };
    return found.empty() || active.isEmpty() ? active.lengthNs()
                                             : active.lengthNs() - (notBusyUntil(found.back(), active.endNs) -
                                                                    notBusyUntil(found.front(), active.startNs));
}

int64_t DeviceActivity::untimedIn(const TimeRange& range) const
{
    return untimedNs > 0 ? range.within({startNs, endNs}).lengthNs() - busyIn(range) - idleIn(range) : 0;
}

const Gap* DeviceActivity::gapBefore(const Trace& trace, Index command) const
{
    if (!trace.commands[command].has(Start))
        return nullptr;
    const int64_t ns = trace.commands[command].ns[Start];
    const std::span<const Gap> found = gapsIn({ns - 1, ns});
    return !found.empty() && found[0].after == command ? found.data() : nullptr;
}

std::vector<DeviceActivity> measureDevices(const Trace& trace, const Dependencies& dependencies)
{
    std::vector<DeviceWork> work = collectWork(trace, dependencies);
    std::vector<DeviceActivity> activities(work.size());
    for (size_t i = 0; i < work.size(); ++i)
        measure(trace, work[i], activities[i]);
    return activities;
}

} // namespace gapline
