#include "model/query/charts.h"

#include "model/base/statistics.h"
#include "model/base/text.h"
#include "model/query/tables.h"

#include <cmath>
#include <map>

namespace gapline {
namespace {

constexpr int64_t kTimeSlices = 200;
constexpr size_t kMaxSeries = 6;

/// 0, 1, 2, 5, 10, 20 and so on.
std::vector<int64_t> binEdges()
{
    std::vector<int64_t> edges{0};
    for (int64_t power = 1; power < int64_t{1} << 58; power *= 10)
        edges.insert(edges.end(), {power, 2 * power, 5 * power});
    return edges;
}

/// "5 µs".
std::string roundDuration(int64_t ns)
{
    std::string text = formatDuration(ns);
    const size_t point = text.find('.');
    return point == std::string::npos ? text : text.erase(point, text.find(' ') - point);
}

} // namespace

Chart idleChart(const Profile& profile, const TimeRange& range, const Job& job)
{
    CauseTimes all;
    for (Index device = 0; device < profile.devices.size(); ++device) {
        const CauseTimes times = causesIn(profile, device, range, job);
        for (const Cause cause : kCauses)
            addTo(all[cause], times[cause]);
    }
    Chart chart{.y = {"Idle time", Unit::Duration}};
    for (const Cause cause : kCauses) {
        chart.series.emplace_back(labelOf(cause));
        if (all[cause] > 0)
            chart.marks.push_back({0, static_cast<double>(all[cause]), static_cast<size_t>(cause), labelOf(cause),
                                   fmt::format("{}: {}, {} of the idle time", labelOf(cause),
                                               formatDuration(all[cause]), formatShare(all[cause], all.totalNs())),
                                   gapsWith(cause, range)});
    }
    return chart;
}

Chart stageChart(const Profile& profile, const TimeRange& range, Stamp from, const Job& job)
{
    const auto lengthOf = [from](const Command& command) {
        return command.isWork() && command.has(from) && command.ns[from + 1U] != kNoTime
                   ? command.ns[from + 1U] - command.ns[from]
                   : -1;
    };
    const std::vector<int64_t> edges = binEdges();
    std::map<size_t, int64_t> counts;
    for (const Command& command : profile.trace.commands) {
        job.throwIfStopped();
        if (lengthOf(command) >= 0 && range.holds(momentOf(profile.trace, command)))
            ++counts[static_cast<size_t>(std::upper_bound(edges.begin(), edges.end(), lengthOf(command)) -
                                         edges.begin()) -
                     1];
    }
    constexpr std::array kStageNames{"Time queued", "Time submitted", "Running time"};
    Chart chart{.x = {kStageNames[from], Unit::Duration}, .y = {"Commands", Unit::Count}, .series = {""}};
    for (size_t bin = counts.empty() ? 1 : counts.begin()->first; !counts.empty() && bin <= counts.rbegin()->first;
         ++bin) {
        const TimeRange lengths{edges[bin], edges[bin + 1]};
        const std::string title = fmt::format("{} to {}", roundDuration(lengths.startNs), roundDuration(lengths.endNs));
        chart.marks.push_back({0, static_cast<double>(counts[bin]), 0, roundDuration(lengths.startNs),
                               fmt::format("{}: {}", title, formatCount(counts[bin], "command")),
                               commandsWhere(title, range, [=](const Profile&, const Command& command) {
                                   return lengths.holds(lengthOf(command));
                               })});
    }
    return chart;
}

Chart durationChart(const Profile& profile, const TimeRange& range, const std::string& name, const Job& job)
{
    const Trace& trace = profile.trace;
    const auto function = static_cast<size_t>(std::find_if(trace.functions.begin(), trace.functions.end(),
                                                           [&](const Function& f) { return f.name == name; }) -
                                              trace.functions.begin());
    const auto key = static_cast<size_t>(std::find(trace.names.begin(), trace.names.end(), name) - trace.names.begin());
    const bool isFunction = function < trace.functions.size();
    const auto forEach = [&](const std::function<void(const Item&, int64_t, int64_t)>& visit) {
        for (Index i = 0; i < (isFunction ? trace.calls.size() : trace.commands.size()); ++i) {
            job.step("Charting", i, isFunction ? trace.calls.size() : trace.commands.size());
            if (isFunction && trace.calls[i].function == function && range.holds(trace.calls[i].startNs))
                visit({Item::Call, i}, trace.calls[i].startNs, trace.calls[i].durationNs());
            else if (!isFunction && trace.commands[i].name == key && trace.commands[i].hasRun() &&
                     range.holds(trace.commands[i].ns[Start]))
                visit({Item::Command, i}, trace.commands[i].ns[Start], trace.commands[i].runNs());
        }
    };
    TimeRange seen{trace.endNs, trace.startNs};
    forEach([&](const Item&, int64_t ns, int64_t) { seen = {std::min(seen.startNs, ns), std::max(seen.endNs, ns)}; });
    struct Slice {
        std::vector<int64_t> durationsNs;
        Occurrence longest{{}, -1};
        int64_t atNs = 0;
    };
    const int64_t sliceNs = std::max<int64_t>(seen.lengthNs(), 0) / kTimeSlices + 1;
    std::vector<Slice> slices(kTimeSlices);
    forEach([&](const Item& item, int64_t ns, int64_t durationNs) {
        Slice& slice = slices[static_cast<size_t>((ns - seen.startNs) / sliceNs)];
        slice.durationsNs.push_back(durationNs);
        if (durationNs > slice.longest.costNs)
            slice = {std::move(slice.durationsNs), {item, durationNs}, ns};
    });

    Chart chart{false,
                {"Time from the start of the run", Unit::Duration},
                {"Duration", Unit::Duration},
                false,
                {"median", "longest"}};
    for (size_t i = 0; i < slices.size(); ++i) {
        Slice& slice = slices[i];
        if (slice.durationsNs.empty())
            continue;
        const auto x = static_cast<double>(slice.atNs - trace.startNs);
        const int64_t medianNs = quantile(slice.durationsNs, 0.5);
        const TimeRange part = range.within(
            {seen.startNs + static_cast<int64_t>(i) * sliceNs, seen.startNs + static_cast<int64_t>(i + 1) * sliceNs});
        chart.marks.push_back(
            {x, static_cast<double>(medianNs), 0, "",
             fmt::format("At {}: {}, the median of {}", formatDuration(slice.atNs - trace.startNs),
                         formatDuration(medianNs), formatCount(std::ssize(slice.durationsNs))),
             isFunction ? callsWhere(name, part,
                                     [function](const Profile&, const Call& call) { return call.function == function; })
                        : commandsWhere(name, part, [key](const Profile&, const Command& command) {
                              return command.name == key;
                          })});
        if (slice.longest.costNs > medianNs + medianNs / 4)
            chart.marks.push_back(
                {x, static_cast<double>(slice.longest.costNs), 1, "",
                 fmt::format("At {}: {}, the longest", formatDuration(slice.atNs - trace.startNs),
                             formatDuration(slice.longest.costNs)),
                 [set = EventSet{name, {slice.longest.item}, 1}](const Profile&, const Job&) { return set; }});
    }
    return chart;
}

Chart bandwidthChart(const Profile& profile, const TimeRange& range, const Job& job)
{
    const Trace& trace = profile.trace;
    // Sizes within a quarter of an octave share a mark.
    const auto classOf = [](const Command& command) {
        return command.isTimedWork() && command.bytes > 0 && command.runNs() > 0
                   ? std::lround(4 * std::log2(command.bytes))
                   : -1;
    };
    std::map<std::pair<Index, long>, std::pair<std::vector<int64_t>, int64_t>> groups;
    for (const Command& command : trace.commands) {
        job.throwIfStopped();
        if (classOf(command) < 0 || !range.holds(command.ns[Start]))
            continue;
        auto& [rates, bytes] = groups[{command.typeName, classOf(command)}];
        rates.push_back(scaled(1'000'000'000, ratio(command.bytes, command.runNs())));
        bytes = command.bytes;
    }
    Chart chart{false, {"Size of the transfer", Unit::Bytes}, {"Rate", Unit::Rate}, true};
    for (auto& [key, group] : groups) {
        const std::string& type = trace.names[key.first];
        if (chart.series.empty() || chart.series.back() != type) {
            if (chart.series.size() == kMaxSeries)
                break;
            chart.series.push_back(type);
        }
        const int64_t rate = quantile(group.first, 0.5);
        const std::string title = fmt::format("{} of {}", type, formatBytes(group.second));
        chart.marks.push_back(
            {static_cast<double>(group.second), static_cast<double>(rate), chart.series.size() - 1, "",
             fmt::format("{}: {}, the median of {}", title, formatRate(rate, 1'000'000'000),
                         formatCount(std::ssize(group.first))),
             commandsWhere(title, range, [classOf, key = key](const Profile&, const Command& command) {
                 return std::pair(command.typeName, classOf(command)) == key;
             })});
    }
    return chart;
}

} // namespace gapline
