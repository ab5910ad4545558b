#include "model/analysis/launch_facts.h"

#include "model/analysis/policy.h"
#include "model/base/text.h"

#include <fmt/ranges.h>
#include <set>

namespace gapline {

namespace {

/// Launches without times all weigh the same.
int64_t weightOfLaunch(const Command& launch)
{
    return launch.hasRun() ? launch.runNs() : 1;
}

/// Keeps those of the size with the most time, if one has much of it. A launch of a rare size can lie in the middle by
/// chance, and automatic timing prefers to time it.
void keepMainSize(const Trace& trace, std::vector<Index>& launches)
{
    std::map<Index, int64_t> nsBySize;
    int64_t allNs = 0;
    for (const Index launch : launches) {
        const Command& command = trace.commands[launch];
        addTo(nsBySize[command.geometry], weightOfLaunch(command));
        addTo(allNs, weightOfLaunch(command));
    }
    const auto main = std::ranges::max_element(nsBySize, {}, [](const auto& size) { return size.second; });
    if (policy::isSome(main->second, allNs))
        std::erase_if(launches, [&](Index launch) { return trace.commands[launch].geometry != main->first; });
}

} // namespace

int64_t itemsIn(const std::vector<int64_t>& sizes)
{
    int64_t items = 1;
    for (const int64_t size : sizes)
        items = scaled(items, static_cast<double>(std::max<int64_t>(size, 1)));
    return items;
}

LaunchFacts factsOf(const Trace& trace, Index command)
{
    if (command == kNoIndex || !trace.commands[command].does(effect::Launch))
        return {};
    const Command& launch = trace.commands[command];
    LaunchFacts facts;
    if (const auto found = trace.kernelResources.find(launch.source);
        launch.source != kNoIndex && found != trace.kernelResources.end())
        facts.resources = found->second;
    if (launch.geometry != kNoIndex && !trace.geometries[launch.geometry].groupSize.empty()) {
        const Geometry& geometry = trace.geometries[launch.geometry];
        const int64_t groupItems = itemsIn(geometry.groupSize);
        facts.occupancy =
            occupancyOf(facts.resources, groupItems, (itemsIn(geometry.size) + groupItems - 1) / groupItems,
                        trace.devices[trace.deviceOf(launch)].computeUnits);
    }
    if (launch.arguments != kNoIndex) {
        const std::vector<Index>& arguments = trace.arguments[launch.arguments];
        for (const Index object : std::set(arguments.begin(), arguments.end()))
            addTo(facts.argumentBytes, object != kNoIndex ? trace.objects[object].bytes : 0);
    }
    return facts;
}

std::string summariseFacts(const LaunchFacts& facts)
{
    std::vector<std::string> sentences;
    std::vector<std::string> unknown;
    for (const auto& [name, value] : describeFacts(facts.resources, facts.occupancy)) {
        if (!value)
            unknown.push_back(static_cast<char>(name[0] - 'A' + 'a') + name.substr(1));
        else
            sentences.push_back(fmt::format("{}: {}.", name, *value));
    }
    if (!unknown.empty())
        sentences.push_back(fmt::format("Unknown: {}.", fmt::join(unknown, ", ")));
    return fmt::format("{}", fmt::join(sentences, " "));
}

std::string judgeAgainstDevice(const Trace& trace, Index command, int64_t runNs)
{
    const std::optional<DeviceLimits>& limits = trace.devices[trace.deviceOf(trace.commands[command])].limits;
    if (!limits || runNs <= 0 || !trace.commands[command].does(effect::Launch))
        return {};
    if (runNs < limits->launchNs)
        return fmt::format("It is shorter than launching an empty kernel and waiting for it, which takes {} here.",
                           formatDuration(limits->launchNs));
    const int64_t bytes = factsOf(trace, command).argumentBytes;
    if (bytes == 0)
        return {};
    const int64_t onceNs = scaled(bytes, ratio(kNsPerSecond, limits->memoryRate));
    const std::string lead = fmt::format("Its arguments hold {}. At the {} measured for this device, moving them once",
                                         formatBytes(bytes), formatRate(limits->memoryRate, kNsPerSecond));
    return onceNs > runNs ? lead + " would take longer than it runs, so it uses only a part, or finds them in a cache."
                          : fmt::format("{} takes {} of its time. That is only a bound: it may use some bytes many "
                                        "times, or not at all.",
                                        lead, formatShare(onceNs, runNs));
}

Index typicalLaunchOf(const Trace& trace, std::vector<Index> launches)
{
    const auto timeOf = [&](Index launch) { return weightOfLaunch(trace.commands[launch]); };
    keepMainSize(trace, launches);
    std::ranges::stable_sort(launches, std::greater(), timeOf);
    int64_t totalNs = 0;
    for (const Index launch : launches)
        addTo(totalNs, timeOf(launch));
    auto middle = launches.begin();
    for (int64_t sumNs = 0; middle + 1 != launches.end(); ++middle) {
        addTo(sumNs, timeOf(*middle));
        if (policy::isMost(sumNs, totalNs))
            break;
    }
    const auto timed =
        std::find_if(middle, launches.end(), [&](Index i) { return trace.commands[i].isMeasuredWork(); });
    const bool isNear = timed != launches.end() && policy::isNearlyAll(timeOf(*timed), timeOf(*middle));
    return isNear ? *timed : *middle;
}

Index typicalLaunchOf(const Trace& trace, const Total& kernel, const TimeRange& range)
{
    std::vector<Index> launches;
    const Index build = trace.commands[kernel.example].kernel;
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Command& command = trace.commands[i];
        if (command.name == kernel.key && command.kernel == build && range.holds(momentOf(trace, command)))
            launches.push_back(i);
    }
    return launches.empty() ? kernel.example : typicalLaunchOf(trace, std::move(launches));
}

int64_t launchNumberOf(const Trace& trace, Index command)
{
    const auto isSame = [&](const Command& other) { return other.name == trace.commands[command].name; };
    const auto earlier = trace.earlierLaunches.find(trace.commands[command].name);
    const int64_t earlierCount = earlier != trace.earlierLaunches.end() ? earlier->second : 0;
    return earlierCount + std::count_if(trace.commands.begin(), trace.commands.begin() + command + 1, isSame);
}

} // namespace gapline
