#include "model/analysis/evidence.h"

#include "model/analysis/cost_check.h"
#include "model/analysis/estimates.h"
#include "model/analysis/host_runs.h"
#include "model/analysis/policy.h"

#include <map>

namespace gapline {
namespace {

/// Each pause, from when the commands that were enqueued before it are over.
std::vector<TimeRange> findBlindSpans(const Trace& trace)
{
    std::vector<TimeRange> spans = trace.pauses;
    for (const Command& command : spans.empty() ? std::span<const Command>() : trace.commands) {
        if (!command.isTimedWork())
            continue;
        const auto isOver = [&](const TimeRange& pause) { return pause.endNs < command.overNs(); };
        const auto pause = std::ranges::partition_point(spans, isOver);
        if (pause != spans.end())
            pause->startNs = std::max(pause->startNs, command.overNs());
    }
    return spans;
}

std::vector<bool> findPinnedTransfers(const Trace& trace)
{
    using Address = std::pair<Index, uint64_t>; // With its process.
    std::map<Address, uint64_t> pinnedEnds;
    std::vector<bool> isPinned(trace.commands.size());
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Command& command = trace.commands[i];
        if (command.hostPointer == 0 || command.bytes < 0)
            continue;
        const Address address(trace.queues[command.queue].process, command.hostPointer);
        const bool mapsBuffer = command.type == CommandType::MAP_BUFFER && command.source != kNoIndex;
        if (mapsBuffer && trace.objects[command.source].allocatesHostMemory())
            pinnedEnds[address] = command.hostPointer + static_cast<uint64_t>(command.bytes);
        else if (command.does(effect::Unmaps))
            pinnedEnds.erase(address);
        const auto after = pinnedEnds.upper_bound(address);
        if (after == pinnedEnds.begin())
            continue;
        const auto& [start, end] = *std::prev(after);
        isPinned[i] = start.first == address.first && address.second < end;
    }
    return isPinned;
}

} // namespace

Evidence::Evidence(Trace loaded, const Job& job)
    : trace(withEstimates(withCheckedCosts(std::move(loaded)), job)), threads(trace), bystanders(trace, threads),
      dependencies(trace), causes(trace, threads, dependencies), devices(measureDevices(trace, dependencies)),
      lags(trace, dependencies), service(trace, threads, bystanders, devices),
      parts(findParts(trace, bystanders, service)), m_blindSpans(findBlindSpans(trace)),
      m_isPinned(findPinnedTransfers(trace))
{
    for (DeviceActivity& activity : devices) {
        causes.explain(activity, job);
        if (activity.timedCount > 0 && work.isEmpty())
            work = {activity.startNs, activity.endNs};
        else if (activity.timedCount > 0)
            work = {std::min(work.startNs, activity.startNs), std::max(work.endNs, activity.endNs)};
    }
}

std::optional<WaitSplit> Evidence::splitWait(Index index) const
{
    const Command& command = trace.commands[index];
    if (!command.isTimedWork() || !command.has(Queued))
        return std::nullopt;
    const TimeRange wait{command.ns[Queued], command.ns[Start]};
    const DeviceActivity& activity = activityOf(command);
    WaitSplit split{.idleNs = activity.idleIn(wait), .untimedNs = activity.untimedIn(wait)};
    split.behindNs = wait.lengthNs() - split.idleNs - split.untimedNs;
    return split;
}

TimeRange Evidence::extentOf(const Item& item) const
{
    const auto of = [](const auto& slice) { return TimeRange{slice.startNs, slice.endNs}; };
    switch (item.kind) {
    case Item::Call:
        return of(trace.calls[item.index]);
    case Item::Gap:
        return of(gap(item));
    case Item::Phase:
        return of(trace.phases[item.index]);
    case Item::TracerSpan:
        return of(trace.tracerSpans[item.index]);
    case Item::Samples:
        return runAround(trace, item.device, item.index).range;
    default:
        const Command& command = trace.commands[item.index];
        const int64_t startNs = std::max(trace.enqueuedNs(command), trace.startNs);
        return {startNs, std::max(startNs, *std::max_element(command.ns.begin(), command.ns.end()))};
    }
}

int64_t Evidence::unpausedNs(const TimeRange& range) const
{
    return lengthOutside(range, m_blindSpans);
}

int64_t Evidence::untimedIn(const DeviceActivity& activity, const TimeRange& range) const
{
    if (activity.untimedNs == 0)
        return 0;
    const TimeRange active = range.within({activity.startNs, activity.endNs});
    const int64_t pausedNs = active.lengthNs() - unpausedNs(active);
    return std::max<int64_t>(0, activity.untimedIn(active) - pausedNs);
}

int64_t Evidence::mostUntimedIn(const TimeRange& range) const
{
    int64_t ns = 0;
    for (const DeviceActivity& activity : devices)
        ns = std::max(ns, untimedIn(activity, range));
    return ns;
}

int64_t Evidence::allUntimedIn(const TimeRange& range) const
{
    int64_t ofDevicesNs = 0;
    for (const DeviceActivity& activity : devices)
        addTo(ofDevicesNs, untimedIn(activity, range));
    int64_t ofCommandsNs = 0;
    for (const Command& command : trace.estimatedCount > 0 ? trace.commands : std::span<const Command>()) {
        if (command.untimedNs > 0)
            addTo(ofCommandsNs, range.within({command.ns[End], command.overNs()}).lengthNs());
    }
    return std::max(ofDevicesNs, ofCommandsNs);
}

CauseTimes Evidence::idleForWork(const DeviceActivity& activity, const TimeRange& range) const
{
    CauseTimes times;
    for (const Service::Turn& turn : service.turnsIn(range)) {
        const CauseTimes own = turn.isWaiting() ? causes.sum(activity, turn.range.within(range)) : CauseTimes();
        for (const Cause cause : kCauses)
            addTo(times[cause], own[cause]);
    }
    return times;
}

CauseTimes Evidence::idleBesideWaiting(const DeviceActivity& activity, const TimeRange& range, const Job& job) const
{
    CauseTimes times = range == TimeRange() ? activity.idleByCause : causes.sum(activity, range, job);
    const CauseTimes forWork = idleForWork(activity, range);
    for (const Cause cause : kCauses)
        times[cause] -= forWork[cause];
    return times;
}

int64_t Evidence::activeNsOf(const DeviceActivity& activity, const TimeRange& range) const
{
    return unpausedNs(range.within({activity.startNs, activity.endNs})) - idleForWork(activity, range).totalNs();
}

bool Evidence::isStaged(Index index) const
{
    const Command& command = trace.commands[index];
    const bool isLargeCopy =
        command.bytes > policy::kStagedBytes && command.does(effect::ReadsHost | effect::WritesHost);
    return isLargeCopy && !isPinned(index) && !trace.devices[trace.deviceOf(command)].isCpu;
}

bool Evidence::lacksTimes() const
{
    return std::ranges::any_of(devices, [](const DeviceActivity& device) {
        return ratio(device.commandCount - device.timedCount, device.commandCount) > policy::kMinorShare;
    });
}

} // namespace gapline
