#include "model/timeline/lane_builder.h"

#include "model/analysis/host_moments.h"
#include "model/analysis/object_sites.h"
#include "model/base/statistics.h"
#include "model/base/text.h"
#include "model/profile/verdict_text.h"
#include "model/timeline/host_lane.h"

#include <functional>

namespace gapline {
namespace {

constexpr size_t kMaxWaitingRows = 4;
constexpr size_t kMaxLaneRows = 32;

using Indices = std::vector<Index>;

template <class Items, class OwnerOf>
std::vector<Indices> groupBy(const Items& items, size_t ownerCount, OwnerOf ownerOf)
{
    std::vector<size_t> counts(ownerCount);
    for (const auto& item : items)
        ++counts[std::invoke(ownerOf, item)];
    std::vector<Indices> groups(ownerCount);
    for (size_t owner = 0; owner < ownerCount; ++owner)
        groups[owner].reserve(counts[owner]);
    for (Index i = 0; i < items.size(); ++i)
        groups[std::invoke(ownerOf, items[i])].push_back(i);
    return groups;
}

enum class Overflow : uint8_t { Clip, Drop };

/// Puts each item in the first row with room. A longer one goes first, so what it encloses lands below it.
template <class ExtentOf>
void pack(Lane& lane, Indices items, size_t maxRows, Overflow overflow, ExtentOf extentOf,
          const SliceRow& emptyRow = {})
{
    const auto earlier = [&](Index a, Index b) {
        const Extent left = extentOf(a);
        const Extent right = extentOf(b);
        return left.first != right.first ? left.first < right.first : left.second > right.second;
    };
    if (!std::is_sorted(items.begin(), items.end(), earlier))
        std::stable_sort(items.begin(), items.end(), earlier);

    lane.rows.assign(1, emptyRow);
    lane.rows[0].reserve(items.size());
    for (const Index item : items) {
        const Extent extent = extentOf(item);
        const auto row = std::find_if(lane.rows.begin(), lane.rows.end(),
                                      [&](const SliceRow& r) { return r.lastEndNs() <= extent.first; });
        if (row != lane.rows.end()) {
            row->append(extent.first, extent.second, item);
        } else if (lane.rows.size() < maxRows) {
            lane.rows.emplace_back(emptyRow).append(extent.first, extent.second, item);
        } else if (overflow == Overflow::Clip) {
            SliceRow& last = lane.rows.back();
            last.append(last.lastEndNs(), std::max(last.lastEndNs(), extent.second), item);
        }
    }
}

template <class Items>
auto extentIn(const Items& items)
{
    return [&items](Index i) { return Extent(items[i].startNs, items[i].endNs); };
}

Lane processHeading(const Trace& trace, Index index)
{
    const Process& process = trace.processes[index];
    const Host& host = trace.hosts[process.host];
    std::string title = process.name.empty() ? "program" : process.name;
    std::string subtitle = process.pid ? fmt::format("process {}", *process.pid) : "";
    if (process.rank && trace.processes.size() > 1)
        title = fmt::format("rank {}: {}", *process.rank, title);
    if (trace.hosts.size() > 2)
        subtitle +=
            fmt::format(" on {}, aligned by its wall clock{}", host.name.empty() ? "an unknown host" : host.name,
                        host.clockErrorNs ? " to ± " + formatDuration(*host.clockErrorNs) : ", which may be off");
    return {LaneKind::Process, index, title, subtitle,
            subtitle.empty() ? title : fmt::format("{} ({})", title, subtitle)};
}

Lane deviceHeading(const Trace& trace, Index index, std::string subtitle)
{
    const std::string title = deviceTitle(trace, index);
    return {LaneKind::Device, index, title, std::move(subtitle), title};
}

Lane callLane(const Trace& trace, Index index)
{
    const Thread& thread = trace.threads[index];
    const Process& process = trace.processes[thread.process];
    // A thread that was given no name has the process's.
    const std::string title = thread.tid && thread.tid == process.pid ? "main thread"
                              : process.name.starts_with(thread.name) ? "thread"
                                                                      : thread.name;
    const std::string number = thread.tid ? std::to_string(*thread.tid) : "";
    // Some tools write the address of a thread.
    return {LaneKind::Calls, index, title, number.size() > 8 ? "…" + number.substr(number.size() - 6) : number,
            number.empty() ? title : title + ' ' + number};
}

/// Calls `visit` with the processes and then the devices of each host.
void forEachGroup(const Trace& trace, const std::function<void(Index)>& visitProcess,
                  const std::function<void(Index)>& visitDevice)
{
    const std::vector<Indices> processes = groupBy(trace.processes, trace.hosts.size(), &Process::host);
    const std::vector<Indices> devices = groupBy(trace.devices, trace.hosts.size(), &Device::host);
    for (size_t host = 0; host < trace.hosts.size(); ++host) {
        Indices ranked = processes[host];
        std::stable_sort(ranked.begin(), ranked.end(),
                         [&](Index a, Index b) { return trace.processes[a].rank < trace.processes[b].rank; });
        std::for_each(ranked.begin(), ranked.end(), visitProcess);
        std::for_each(devices[host].begin(), devices[host].end(), visitDevice);
    }
}

class LaneBuilder {
public:
    LaneBuilder(const Profile& profile, const Job& job) : m_profile(profile), m_trace(profile.trace), m_job(job) {}

    std::vector<Lane> run()
    {
        collectMemory();
        forEachGroup(
            m_trace, [this](Index process) { addProcess(process); }, [this](Index device) { addDevice(device); });
        return std::move(m_lanes);
    }

private:
    /// A thread that gives no device any work is quiet, unless it runs the user's own code for a good part of the run.
    /// A CPU driver's threads are busy, but what they run is on the device's lanes.
    bool isQuiet(Index thread) const
    {
        if (m_profile.work.isEmpty() || drivesDevice(m_profile, thread))
            return false;
        int64_t busyNs = 0;
        for (const Index i : m_calls[thread]) {
            if (kindOf(m_trace, m_trace.calls[i]) == CallKind::Failed)
                return false;
            addTo(busyNs, m_trace.calls[i].durationNs());
        }
        const TimeRange wholeRun;
        for (const Sample& sample : samplesIn(m_trace, thread, wholeRun)) {
            if (sample.path != kNoIndex && m_trace.samples.paths[sample.path].own != kNoIndex)
                addTo(busyNs, sample.runningNs + sample.runnableNs);
        }
        return busyNs < (m_trace.endNs - m_trace.startNs) / 20;
    }

    void addProcess(Index process)
    {
        const size_t heading = m_lanes.size();
        m_lanes.push_back(processHeading(m_trace, process));
        for (const Index t : m_threads[process]) {
            m_job.report("Laying out", static_cast<double>(t) / static_cast<double>(m_trace.threads.size()));
            Lane calls = callLane(m_trace, t);
            const std::string fullTitle = calls.fullTitle;
            const bool hasPhases = !m_phases[t].empty();
            if (hasPhases) {
                pack(m_lanes.emplace_back(
                         Lane{LaneKind::Phases, t, std::exchange(calls.title, {}), "phases", fullTitle + " phases"}),
                     std::move(m_phases[t]), kMaxLaneRows, Overflow::Clip, extentIn(m_trace.phases));
                calls.subtitle = "calls";
            }
            Lane host = hostLane(m_trace, t);
            host.fullTitle = fullTitle + " host code";
            const bool hasSamples = host.rows[0].size() > 0;
            const bool isQuietThread = !hasPhases && isQuiet(t);
            const size_t firstLane = m_lanes.size();
            if (hasSamples && m_calls[t].empty()) {
                host.title = calls.title;
            } else {
                pack(m_lanes.emplace_back(std::move(calls)), std::move(m_calls[t]), kMaxLaneRows, Overflow::Drop,
                     extentIn(m_trace.calls), SliceRow(m_trace.calls));
            }
            if (!m_spans[t].empty())
                pack(m_lanes.emplace_back(Lane{LaneKind::Tracer, t, "", "", fullTitle + " tracer"}),
                     std::move(m_spans[t]), 1, Overflow::Clip, extentIn(m_trace.tracerSpans));
            if (hasSamples)
                m_lanes.push_back(std::move(host));
            for (Lane& lane : std::span(m_lanes).subspan(firstLane))
                lane.isQuiet = isQuietThread;
            m_lanes[heading].quietCount += isQuietThread;
        }
    }

    void addQueue(Index q)
    {
        const std::span<const Index> commands = m_profile.dependencies.commandsOf(q);
        const auto waiting = [&](Index i) { return waitingExtent(m_trace, m_trace.commands[i]); };
        const auto running = [&](Index i) { return runningExtent(m_trace.commands[i]); };
        const auto having = [&](auto extentOf) {
            Indices chosen;
            std::copy_if(commands.begin(), commands.end(), std::back_inserter(chosen),
                         [&](Index i) { return extentOf(i).has_value(); });
            return chosen;
        };
        const std::string title = titleOfQueue(m_trace, q);
        const size_t firstLane = m_lanes.size();
        if (Indices waiters = having(waiting); !waiters.empty()) {
            std::vector<LevelSeries::Change> changes;
            changes.reserve(2 * waiters.size());
            for (const Index i : waiters)
                changes.insert(changes.end(), {{waiting(i)->first, 1}, {waiting(i)->second, -1}});
            Lane lane{LaneKind::Waiting, q, "", "waiting", title + " waiting"};
            pack(lane, std::move(waiters), kMaxWaitingRows, Overflow::Drop, [&](Index i) { return *waiting(i); });
            if (lane.rows.size() == kMaxWaitingRows)
                m_lanes.push_back(
                    {LaneKind::Depth, q, "", "depth", title + " depth", {}, LevelSeries(std::move(changes))});
            m_lanes.push_back(std::move(lane));
        }
        // On an in-order queue an overlap is clock noise, not concurrency.
        const Queue& queue = m_trace.queues[q];
        pack(m_lanes.emplace_back(Lane{LaneKind::Running, q, queue.outOfOrder ? "out of order" : "", "running", title}),
             having(running), queue.outOfOrder ? kMaxLaneRows : 1, Overflow::Clip,
             [&](Index i) { return *running(i); });
        m_lanes[firstLane].title = title;
    }

    /// Memory belongs to a context, and is shown under the device of that context's first queue.
    void collectMemory()
    {
        std::map<Index, Index> deviceOfContext;
        for (const Queue& queue : m_trace.queues) {
            if (queue.object != kNoIndex)
                deviceOfContext.try_emplace(m_trace.objects[queue.object].parent, queue.device);
        }
        for (const Object& object : m_trace.hasObjects ? std::span(m_trace.objects) : std::span<const Object>()) {
            const int64_t bytes = ownBytesOf(m_trace, object);
            const auto device = bytes > 0 ? deviceOfContext.find(object.parent) : deviceOfContext.end();
            if (device == deviceOfContext.end())
                continue;
            const int64_t fromNs =
                object.createdBy != kNoIndex ? m_trace.calls[object.createdBy].endNs : m_trace.startNs;
            const int64_t toNs = object.freedBy != kNoIndex ? m_trace.calls[object.freedBy].endNs : m_trace.endNs;
            // Nothing tells in which pause it was freed.
            if (object.isFreed && object.freedBy == kNoIndex)
                continue;
            m_memory[device->second].insert(m_memory[device->second].end(),
                                            {{fromNs, bytes}, {std::max(fromNs, toNs), -bytes}});
        }
    }

    void addDevice(Index device)
    {
        const DeviceActivity& activity = m_profile.devices[device];
        const auto hasCommands = [this](Index q) { return !m_profile.dependencies.commandsOf(q).empty(); };
        if (std::ranges::none_of(m_queues[device], hasCommands) && m_memory[device].empty())
            return;
        m_lanes.push_back(deviceHeading(m_trace, device, describeBusyShare(m_profile, device)));
        if (activity.timedCount > 0) {
            SliceRow& row =
                m_lanes.emplace_back(Lane{LaneKind::Gaps, device, "gaps", "", "gaps"}).rows.emplace_back(activity.gaps);
            m_lanes.back().isSparse = activity.busyNs > activity.windowNs() / 10 * 9;
            row.reserve(activity.gaps.size());
            for (Index i = 0; i < activity.gaps.size(); ++i)
                row.append(activity.gaps[i].startNs, activity.gaps[i].endNs, i);
        }
        for (const Index q : m_queues[device]) {
            m_job.throwIfStopped();
            if (hasCommands(q))
                addQueue(q);
        }
        if (!m_memory[device].empty())
            m_lanes.push_back(
                {LaneKind::Memory, device, "memory", "alive", "memory", {}, LevelSeries(std::move(m_memory[device]))});
    }

    const Profile& m_profile;
    const Trace& m_trace;
    const Job& m_job;
    std::vector<Indices> m_threads = groupBy(m_trace.threads, m_trace.processes.size(), &Thread::process);
    std::vector<Indices> m_calls =
        groupBy(m_trace.calls, m_trace.threads.size(), [](const Call& call) { return call.thread; });
    std::vector<Indices> m_phases = groupBy(m_trace.phases, m_trace.threads.size(), &Span::thread);
    std::vector<Indices> m_spans = groupBy(m_trace.tracerSpans, m_trace.threads.size(), &Span::thread);
    std::vector<Indices> m_queues = groupBy(m_trace.queues, m_trace.devices.size(), &Queue::device);
    std::vector<std::vector<LevelSeries::Change>> m_memory{m_trace.devices.size()};
    std::vector<Lane> m_lanes;
};

} // namespace

std::string titleOfQueue(const Trace& trace, Index index)
{
    const Queue& queue = trace.queues[index];
    const Process& process = trace.processes[queue.process];
    const std::string title = queue.number ? fmt::format("queue {}", *queue.number) : "unknown queue";
    if (trace.processes.size() > 1 && process.rank)
        return fmt::format("rank {} {}", *process.rank, title);
    return trace.processes.size() > 1 && process.pid ? fmt::format("{} of {}", title, *process.pid) : title;
}

std::optional<Extent> waitingExtent(const Trace& trace, const Command& command)
{
    const int64_t fromNs = command.ns[command.has(Queued) ? Queued : Submit];
    if (command.state == CommandState::Unfinished && command.call != kNoIndex)
        return Extent(trace.calls[command.call].startNs, trace.endNs);
    if (command.kind() == CommandKind::Marker || fromNs == kNoTime || !command.has(Start))
        return std::nullopt;
    return Extent(fromNs, command.ns[Start]);
}

std::optional<Extent> runningExtent(const Command& command)
{
    if (command.kind() == CommandKind::Marker && command.has(End))
        return Extent(command.ns[End], command.ns[End]);
    return command.hasRun() ? std::optional(Extent(command.ns[Start], command.ns[End])) : std::nullopt;
}

std::vector<Lane> buildLanes(const Profile& profile, const Job& job)
{
    return LaneBuilder(profile, job).run();
}

std::vector<Lane> sketchLanes(const Profile& profile, const std::vector<LaneSummary>& summaries)
{
    const Trace& trace = profile.trace;
    std::vector<Lane> lanes;
    const auto addLanes = [&](Index owner, bool areQueues) {
        for (const LaneSummary& summary : summaries) {
            if (summary.isQueue != areQueues ||
                (areQueues ? trace.queues[summary.owner].device : trace.threads[summary.owner].process) != owner)
                continue;
            lanes.push_back(areQueues
                                ? Lane{LaneKind::Running, summary.owner, titleOfQueue(trace, summary.owner), "running"}
                                : callLane(trace, summary.owner));
            SliceRow& row = lanes.back().rows.emplace_back();
            for (const TimeRange& slice : summary.slices)
                row.append(std::max(slice.startNs, row.lastEndNs()), std::max(slice.endNs, row.lastEndNs()), kNoIndex);
        }
    };
    forEachGroup(
        trace,
        [&](Index process) {
            lanes.push_back(processHeading(trace, process));
            addLanes(process, false);
        },
        [&](Index device) {
            lanes.push_back(deviceHeading(trace, device, ""));
            addLanes(device, true);
        });
    return lanes;
}

} // namespace gapline
