#include "model/analysis/device_activity.h"

#include "model/base/search.h"
#include "model/base/statistics.h"
#include "model/base/text.h"

#include <algorithm>
#include <map>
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

/// For each command, when the first wait returned that shows it to be over.
std::vector<int64_t> findDeadlines(const Trace& trace)
{
    std::vector<int64_t> deadlinesNs(trace.commands.size(), trace.endNs + 1);
    std::map<Index, Index> lastOn; // By the queue's object.
    for (Index i = 0; i < trace.calls.size(); ++i) {
        const Call& call = trace.calls[i];
        const auto cover = [&](Index command) {
            if (command != kNoIndex && call.blocks && !call.isOpen)
                deadlinesNs[command] = std::min(deadlinesNs[command], call.endNs);
        };
        if (call.hasCommand) {
            const Command& command = trace.commands[call.command()];
            lastOn[trace.queues[command.queue].object] = call.command();
            cover(command.does(effect::ReadsHost) ? kNoIndex : call.command());
        } else if (trace.roleOf(call) == CallRole::Finish && call.object() != kNoIndex &&
                   lastOn.contains(call.object())) {
            cover(lastOn[call.object()]);
        } else {
            for (const Wait& wait : trace.waitsOf(i))
                cover(trace.commandOfEvent(wait.event));
        }
    }
    std::vector<int64_t> laterNs(trace.queues.size(), INT64_MAX);
    for (size_t i = deadlinesNs.size(); i-- > 0;) {
        if (const Index queue = trace.commands[i].queue; !trace.queues[queue].outOfOrder)
            deadlinesNs[i] = laterNs[queue] = std::min(laterNs[queue], deadlinesNs[i]);
    }
    return deadlinesNs;
}

std::vector<DeviceWork> collectWork(const Trace& trace)
{
    std::vector<int64_t> deadlinesNs;
    std::vector<DeviceWork> work(trace.devices.size());
    // An in-order queue confines an untimed command between its timed neighbours.
    std::vector<int64_t> lastEndNs(trace.queues.size(), kNoTime);
    std::vector<Index> openUntimed(trace.queues.size(), kNoIndex);
    std::vector<size_t> nextPause(trace.queues.size());
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Command& command = trace.commands[i];
        const Queue& queue = trace.queues[command.queue];
        DeviceWork& device = work[queue.device];
        Index& open = openUntimed[command.queue];
        if (!command.isWork() || command.state == CommandState::Failed)
            continue;
        // What was enqueued in a pause can still be running until the queue's first command after it starts.
        for (size_t& pause = nextPause[command.queue];
             command.hasRun() && pause < trace.pauses.size() && trace.pauses[pause].startNs < trace.enqueuedNs(command);
             ++pause)
            device.untimed.push_back({trace.pauses[pause].startNs, command.ns[Start], i});
        if (command.hasRun()) {
            device.runs.push_back({command.ns[Start], command.ns[End], i});
            if (command.untimedNs > 0)
                device.addUntimed({command.ns[End], command.overNs(), i});
            if (queue.outOfOrder)
                continue;
            lastEndNs[command.queue] = command.ns[End];
            if (const Index closed = std::exchange(open, kNoIndex); closed != kNoIndex)
                device.untimed[closed].endNs = std::min(device.untimed[closed].endNs, command.ns[Start]);
            continue;
        }
        if (deadlinesNs.empty())
            deadlinesNs = findDeadlines(trace);
        if (open == kNoIndex || device.untimed[open].endNs < trace.enqueuedNs(command)) {
            open = static_cast<Index>(device.untimed.size());
            device.untimed.push_back({std::max(trace.enqueuedNs(command), lastEndNs[command.queue]), kNoTime, i});
        }
        device.untimed[open].endNs = std::max(device.untimed[open].endNs, deadlinesNs[i]);
        if (command.state == CommandState::Untimed && deadlinesNs[i] <= trace.endNs)
            device.overNs = std::max(device.overNs, deadlinesNs[i]);
    }
    return work;
}

void measure(const Trace& trace, DeviceWork& work, DeviceActivity& activity)
{
    activity.timedCount = std::ssize(work.runs);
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
        activity.gaps.push_back({range.startNs, range.endNs, range.startNs, activity.idleNs,
                                 activity.idleNs + activity.untimedNs, last, after, isIdle});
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

void countCommands(const Trace& trace, std::vector<DeviceActivity>& activities)
{
    for (const Command& command : trace.commands) {
        if (!command.isWork() || command.state == CommandState::Failed)
            continue;
        DeviceActivity& activity = activities[trace.deviceOf(command)];
        ++activity.commandCount;
        activity.estimatedCount += command.isEstimated ? 1 : 0;
    }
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

std::vector<DeviceActivity> measureDevices(const Trace& trace)
{
    std::vector<DeviceWork> work = collectWork(trace);
    std::vector<DeviceActivity> activities(work.size());
    for (size_t i = 0; i < work.size(); ++i)
        measure(trace, work[i], activities[i]);
    countCommands(trace, activities);
    return activities;
}

std::string describeBusyShare(const DeviceActivity& activity)
{
    if (activity.timedCount == 0)
        return "no timed commands";
    const std::string busy = formatShare(activity.busyNs, activity.windowNs()) + " busy";
    if (ratio(activity.untimedNs, activity.windowNs()) >= kVisibleUntimedShare)
        return "at least " + busy + (activity.estimatedCount > 0 ? " (estimated)" : "");
    return activity.estimatedCount > 0 ? "about " + busy + " (estimated)" : busy;
}

} // namespace gapline
