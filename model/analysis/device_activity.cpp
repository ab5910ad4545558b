#include "model/analysis/device_activity.h"

#include "model/base/text.h"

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

std::vector<DeviceWork> collectWork(const Trace& trace)
{
    std::vector<DeviceWork> work(trace.devices.size());
    // An in-order queue confines an untimed command between its timed neighbours.
    std::vector<int64_t> lastEndNs(trace.queues.size(), kNoTime);
    std::vector<Index> openUntimed(trace.queues.size(), kNoIndex);
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Command& command = trace.commands[i];
        const Queue& queue = trace.queues[command.queue];
        DeviceWork& device = work[queue.device];
        Index& open = openUntimed[command.queue];
        if (!command.isWork())
            continue;
        if (command.hasRun()) {
            device.runs.push_back({command.ns[Start], command.ns[End], i});
            if (queue.outOfOrder)
                continue;
            lastEndNs[command.queue] = command.ns[End];
            if (open != kNoIndex)
                device.untimed[std::exchange(open, kNoIndex)].endNs = command.ns[Start];
        } else if (open == kNoIndex) {
            open = static_cast<Index>(device.untimed.size());
            device.untimed.push_back(
                {std::max(trace.enqueuedNs(command), lastEndNs[command.queue]), trace.endNs + 1, i});
        }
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
    activity.startNs = work.runs.front().startNs;
    for (const Interval& run : work.runs)
        activity.startNs = std::min(activity.startNs, trace.enqueuedNs(trace.commands[run.command]));

    Coverage busy{activity.startNs};
    Coverage kernels;
    Coverage transfers;
    Index last = kNoIndex;
    auto untimed = work.untimed.begin();
    int64_t untimedUntilNs = kNoTime;
    for (const Interval& run : work.runs) {
        if (run.startNs > busy.untilNs) {
            for (; untimed != work.untimed.end() && untimed->startNs < run.startNs; ++untimed)
                untimedUntilNs = std::max(untimedUntilNs, untimed->endNs);
            const Gap gap{busy.untilNs, run.startNs, last, run.command, untimedUntilNs <= busy.untilNs};
            (gap.isIdle ? activity.idleNs : activity.untimedNs) += gap.endNs - gap.startNs;
            activity.gaps.push_back(gap);
        }
        if (run.endNs >= busy.untilNs)
            last = run.command;
        busy.add(run);
        (trace.commands[run.command].kind == CommandKind::Kernel ? kernels : transfers).add(run);
    }
    activity.endNs = busy.untilNs;
    activity.busyNs = busy.totalNs;
    activity.kernelNs = kernels.totalNs;
    activity.transferNs = transfers.totalNs;
}

} // namespace

std::vector<DeviceActivity> measureDevices(const Trace& trace)
{
    std::vector<DeviceWork> work = collectWork(trace);
    std::vector<DeviceActivity> activities(work.size());
    for (const Command& command : trace.commands)
        activities[trace.queues[command.queue].device].commandCount += command.isWork();
    for (size_t i = 0; i < work.size(); ++i)
        measure(trace, work[i], activities[i]);
    return activities;
}

std::string describeBusyShare(const DeviceActivity& activity)
{
    if (activity.timedCount == 0)
        return "no timed commands";
    return (activity.untimedNs > 0 ? "at least " : "") + formatShare(activity.busyNs, activity.windowNs()) + " busy";
}

} // namespace gapline
