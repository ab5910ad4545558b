#include "model/timeline/lane_builder.h"

#include <algorithm>
#include <fmt/core.h>
#include <functional>

namespace gapline {
namespace {

constexpr size_t kMaxWaitingRows = 4;
constexpr size_t kMaxRows = 32;

using Indices = std::vector<Index>;

template <class Items, class OwnerOf>
std::vector<Indices> groupBy(const Items& items, size_t ownerCount, OwnerOf ownerOf)
{
    std::vector<Indices> groups(ownerCount);
    for (Index i = 0; i < items.size(); ++i)
        groups[std::invoke(ownerOf, items[i])].push_back(i);
    return groups;
}

enum class Overflow : uint8_t { Clip, Drop };

/// Puts each item in the first row with room. A longer one goes first, so what it encloses lands below it.
/// Returns whether all had room.
template <class ExtentOf>
bool pack(Lane& lane, Indices items, size_t maxRows, Overflow overflow, ExtentOf extentOf)
{
    const auto earlier = [&](Index a, Index b) {
        const Extent left = extentOf(a);
        const Extent right = extentOf(b);
        return left.first != right.first ? left.first < right.first : left.second > right.second;
    };
    if (!std::is_sorted(items.begin(), items.end(), earlier))
        std::stable_sort(items.begin(), items.end(), earlier);

    bool allFit = true;
    lane.rows.resize(1);
    for (const Index item : items) {
        const Extent extent = extentOf(item);
        const auto row = std::find_if(lane.rows.begin(), lane.rows.end(),
                                      [&](const SliceRow& r) { return r.lastEndNs() <= extent.first; });
        if (row != lane.rows.end()) {
            row->append(extent.first, extent.second, item);
        } else if (lane.rows.size() < maxRows) {
            lane.rows.emplace_back().append(extent.first, extent.second, item);
        } else {
            allFit = false;
            SliceRow& last = lane.rows.back();
            if (overflow == Overflow::Clip)
                last.append(last.lastEndNs(), std::max(last.lastEndNs(), extent.second), item);
        }
    }
    return allFit;
}

template <class Items>
auto extentIn(const Items& items)
{
    return [&items](Index i) { return Extent(items[i].startNs, items[i].endNs); };
}

void addProcessLanes(const Trace& trace, std::vector<Lane>& lanes)
{
    const std::vector<Indices> threads = groupBy(trace.threads, trace.processes.size(), &Thread::process);
    std::vector<Indices> calls = groupBy(trace.calls, trace.threads.size(), &Call::thread);
    std::vector<Indices> phases = groupBy(trace.phases, trace.threads.size(), &Span::thread);
    std::vector<Indices> spans = groupBy(trace.tracerSpans, trace.threads.size(), &Span::thread);
    const auto number = [](const std::optional<int64_t>& id) { return id ? std::to_string(*id) : std::string(); };

    for (Index p = 0; p < trace.processes.size(); ++p) {
        const Process& process = trace.processes[p];
        lanes.push_back({LaneKind::Process, p, process.name, process.pid ? "process " + number(process.pid) : ""});
        for (const Index t : threads[p]) {
            const Thread& thread = trace.threads[t];
            // A thread that was given no name has the process's.
            const bool isNamed = !process.name.starts_with(thread.name);
            const std::string title = thread.tid && thread.tid == process.pid ? "main thread"
                                      : isNamed                               ? thread.name
                                                                              : "thread";
            const bool hasPhases = !phases[t].empty();
            if (hasPhases)
                pack(lanes.emplace_back(Lane{LaneKind::Phases, t, title, "phases"}), std::move(phases[t]), kMaxRows,
                     Overflow::Clip, extentIn(trace.phases));
            pack(lanes.emplace_back(
                     Lane{LaneKind::Calls, t, hasPhases ? "" : title, hasPhases ? "calls" : number(thread.tid)}),
                 std::move(calls[t]), kMaxRows, Overflow::Clip, extentIn(trace.calls));
            if (!spans[t].empty())
                pack(lanes.emplace_back(Lane{LaneKind::Tracer, t}), std::move(spans[t]), 1, Overflow::Clip,
                     extentIn(trace.tracerSpans));
        }
    }
}

void addQueueLanes(const Trace& trace, Index q, const Indices& commands, std::vector<Lane>& lanes)
{
    const Queue& queue = trace.queues[q];
    const auto waiting = [&](Index i) { return waitingExtent(trace, trace.commands[i]); };
    const auto running = [&](Index i) { return runningExtent(trace.commands[i]); };
    const auto having = [&](auto extentOf) {
        Indices chosen;
        std::copy_if(commands.begin(), commands.end(), std::back_inserter(chosen),
                     [&](Index i) { return extentOf(i).has_value(); });
        return chosen;
    };

    const size_t firstLane = lanes.size();
    const Indices waiters = having(waiting);
    Lane waitingLane{LaneKind::Waiting, q, "", "waiting"};
    if (!pack(waitingLane, waiters, kMaxWaitingRows, Overflow::Drop,
              [&](Index i) { return waiting(i).value_or(Extent()); })) {
        std::vector<int64_t> beginsNs;
        std::vector<int64_t> endsNs;
        for (const Index i : waiters)
            std::tie(beginsNs.emplace_back(), endsNs.emplace_back()) = waiting(i).value_or(Extent());
        lanes.push_back({LaneKind::Depth, q, "", "depth", {}, DepthSeries(std::move(beginsNs), std::move(endsNs))});
    }
    lanes.push_back(std::move(waitingLane));
    // On an in-order queue an overlap is clock noise, not concurrency.
    pack(lanes.emplace_back(Lane{LaneKind::Running, q, "", "running"}), having(running),
         queue.outOfOrder ? kMaxRows : 1, Overflow::Clip, [&](Index i) { return running(i).value_or(Extent()); });

    std::string& title = lanes[firstLane].title;
    title = fmt::format("queue {}", queue.number);
    if (const auto& pid = trace.processes[queue.process].pid; pid && trace.processes.size() > 1)
        title += fmt::format(" of {}", *pid);
    if (queue.outOfOrder)
        lanes.back().title = "out of order";
}

void addDeviceLanes(const Profile& profile, std::vector<Lane>& lanes)
{
    const Trace& trace = profile.trace;
    const std::vector<Indices> queues = groupBy(trace.queues, trace.devices.size(), &Queue::device);
    const std::vector<Indices> commands = groupBy(trace.commands, trace.queues.size(), &Command::queue);
    for (Index d = 0; d < trace.devices.size(); ++d) {
        const DeviceActivity& activity = profile.devices[d];
        lanes.push_back({LaneKind::Device, d, trace.devices[d].name, describeBusyShare(activity)});
        for (const Index q : queues[d]) {
            if (!commands[q].empty())
                addQueueLanes(trace, q, commands[q], lanes);
        }
        if (activity.timedCount == 0)
            continue;
        SliceRow& row = lanes.emplace_back(Lane{LaneKind::Gaps, d, "gaps"}).rows.emplace_back();
        for (Index i = 0; i < activity.gaps.size(); ++i)
            row.append(activity.gaps[i].startNs, activity.gaps[i].endNs, i);
    }
}

} // namespace

std::optional<Extent> waitingExtent(const Trace& trace, const Command& command)
{
    const int64_t fromNs = command.ns[command.has(Queued) ? Queued : Submit];
    if (command.state == CommandState::Unfinished && command.call != kNoIndex)
        return Extent(trace.calls[command.call].startNs, trace.endNs);
    if (command.kind == CommandKind::Marker || fromNs == kNoTime || !command.has(Start))
        return std::nullopt;
    return Extent(fromNs, command.ns[Start]);
}

std::optional<Extent> runningExtent(const Command& command)
{
    if (command.kind == CommandKind::Marker && command.has(End))
        return Extent(command.ns[End], command.ns[End]);
    return command.hasRun() ? std::optional(Extent(command.ns[Start], command.ns[End])) : std::nullopt;
}

std::vector<Lane> buildLanes(const Profile& profile)
{
    std::vector<Lane> lanes;
    addProcessLanes(profile.trace, lanes);
    addDeviceLanes(profile, lanes);
    return lanes;
}

} // namespace gapline
