#include "model/trace/trace.h"

#include <cstring>
#include <map>

namespace gapline {

int64_t lengthOutside(const TimeRange& range, std::span<const TimeRange> spans)
{
    int64_t ns = range.lengthNs();
    const auto isEarlier = [&](const TimeRange& span) { return span.endNs <= range.startNs; };
    for (auto span = std::ranges::partition_point(spans, isEarlier); span != spans.end() && span->startNs < range.endNs;
         ++span)
        ns -= span->within(range).lengthNs();
    return ns;
}

std::vector<TimeRange> unite(std::vector<TimeRange> ranges)
{
    std::ranges::sort(ranges, {}, &TimeRange::startNs);
    std::vector<TimeRange> united;
    for (const TimeRange& range : ranges) {
        if (!united.empty() && range.startNs <= united.back().endNs)
            united.back().endNs = std::max(united.back().endNs, range.endNs);
        else if (!range.isEmpty())
            united.push_back(range);
    }
    return united;
}

int64_t Trace::enqueuedNs(const Command& command) const
{
    if (command.has(Queued))
        return command.ns[Queued];
    const int64_t firstNs = command.ns[command.has(Submit) ? Submit : Start];
    if (command.call == kNoIndex)
        return firstNs;
    return firstNs == kNoTime ? calls[command.call].startNs : std::min(firstNs, calls[command.call].startNs);
}

std::span<const Wait> Trace::waitsOf(Index call) const
{
    if (call == kNoIndex || !calls[call].hasWaitList)
        return {};
    const auto [first, end] = std::equal_range(waits.begin(), waits.end(), Wait{call},
                                               [](const Wait& a, const Wait& b) { return a.call < b.call; });
    return {first, end};
}

Index Trace::commandOfEvent(Index event) const
{
    const bool hasCall = event != kNoIndex && objects[event].createdBy != kNoIndex;
    return hasCall ? calls[objects[event].createdBy].command() : kNoIndex;
}

std::vector<Index> Trace::memoryOf(const Command& command) const
{
    std::vector<Index> memory = command.arguments != kNoIndex ? arguments[command.arguments]
                                                              : std::vector<Index>{command.source, command.target};
    std::erase_if(memory, [&](Index object) { return object == kNoIndex || !objects[object].isMemory(); });
    for (Index& object : memory) {
        if (isView(objects[object]))
            object = objects[object].parent;
    }
    std::sort(memory.begin(), memory.end());
    return memory;
}

bool Trace::overlapsPause(const TimeRange& range) const
{
    const auto pause = std::partition_point(pauses.begin(), pauses.end(),
                                            [&](const TimeRange& p) { return p.endNs <= range.startNs; });
    return pause != pauses.end() && pause->startNs < range.endNs;
}

std::string Trace::nounOf(const Command& command) const
{
    return command.kind() == CommandKind::Kernel ? names[command.name]
                                                 : std::string("the ") + traitsOf(command.type).noun;
}

std::string Trace::withPlace(const std::string& name, Index site) const
{
    const std::string& place = sites[site].shortPlace;
    return place.empty() ? name : name + " at " + place;
}

void identifyKernels(Trace& trace)
{
    std::map<std::pair<Index, Index>, Index> builds; // By program and call.
    for (Index i = 0; i < trace.builds.size(); ++i)
        builds[{trace.builds[i].program, trace.builds[i].call}] = i;

    // A clone's parent is the kernel that it was made from, and a parent comes before its child.
    std::vector<Index> originals(trace.objects.size());
    for (Index i = 0; i < trace.objects.size(); ++i) {
        const Index parent = trace.objects[i].parent;
        originals[i] = parent < i && trace.objects[parent].kind == ObjectKind::Kernel ? originals[parent] : i;
    }

    std::map<Kernel, Index> known;
    trace.kernels.clear();
    for (Command& command : trace.commands) {
        if (!command.does(effect::Launch))
            continue;
        Kernel kernel{command.name};
        if (command.source != kNoIndex) {
            const Object& object = trace.objects[originals[command.source]];
            kernel.program = object.parent;
            if (auto build = builds.lower_bound({object.parent, object.createdBy});
                build != builds.begin() && (--build)->first.first == object.parent)
                kernel.build = build->second;
        }
        const auto [entry, isNew] = known.try_emplace(kernel, static_cast<Index>(known.size()));
        if (isNew)
            trace.kernels.push_back(kernel);
        command.kernel = entry->second;
    }
}

std::string describeFailure(const Trace& trace)
{
    const int status = trace.exitStatus.value_or(0);
    if (const char* signal = status > 128 ? sigabbrev_np(status - 128) : nullptr)
        return fmt::format("was ended by signal {} (SIG{})", status - 128, signal);
    return status != 0 ? fmt::format("exited with status {}", status) : "";
}

std::string deviceTitle(const Trace& trace, Index device)
{
    const Device& own = trace.devices[device];
    const std::string& host = trace.hosts[own.host].name;
    const auto isTwin = [&](const Device& other) { return other.name == own.name && other.host == own.host; };
    std::string title = own.name;
    if (std::ranges::count_if(trace.devices, isTwin) > 1)
        title += " #" + std::to_string(std::ranges::count_if(std::span(trace.devices).first(device + 1), isTwin));
    return trace.hosts.size() > 2 && !host.empty() ? title + " on " + host : title;
}

} // namespace gapline
