#include "model/analysis/totals.h"

#include "model/base/statistics.h"

#include <cmath>
#include <fmt/ranges.h>
#include <map>

namespace gapline {
namespace {

/// The launches of one kernel from one build. Several builds can have kernels of one name.
struct BuildShare {
    int64_t totalNs = 0;
    int64_t longestNs = 0;
    Index example = kNoIndex;

    void add(Index index, const Command& command)
    {
        const int64_t ns = command.hasRun() ? command.runNs() : 0;
        addTo(totalNs, ns);
        const int64_t measuredNs = command.isEstimated ? 0 : ns;
        if (measuredNs >= longestNs) {
            longestNs = measuredNs;
            example = index;
        }
    }
};

struct Tally {
    Total total;
    std::vector<int64_t> durationsNs;
    std::map<Index, BuildShare> builds;

    void addTime(Index index, int64_t ns)
    {
        durationsNs.push_back(ns);
        addTo(total.totalNs, ns);
        if (ns >= total.maxNs) {
            total.maxNs = ns;
            total.longest = index;
        }
    }

    void add(Index index, const Command& command)
    {
        ++total.count;
        builds[command.kernel].add(index, command);
        total.errorCount += command.state == CommandState::Failed;
        const int64_t bytes = command.state == CommandState::Failed ? 0 : std::max<int64_t>(command.bytes, 0);
        addTo(total.bytes, bytes);
        if (command.isEstimated) {
            ++total.estimatedCount;
            addTo(total.expectedNs, command.expectedNs);
        } else if (command.hasRun()) {
            addTime(index, command.runNs());
            addTo(total.timedBytes, bytes);
        }
    }

    Total finish(const std::string& name, Index key, Index geometry = kNoIndex)
    {
        total.name = name;
        total.key = key;
        total.geometry = geometry;
        const auto timeOf = [](const auto& build) { return build.second.totalNs; };
        total.example = builds.empty() ? total.longest : std::ranges::max_element(builds, {}, timeOf)->second.example;
        total.timedCount = std::ssize(durationsNs);
        double squares = 0;
        const auto meanNs = static_cast<double>(total.meanNs());
        for (const int64_t ns : durationsNs)
            squares += (static_cast<double>(ns) - meanNs) * (static_cast<double>(ns) - meanNs);
        total.deviationNs = std::sqrt(squares / static_cast<double>(std::max<int64_t>(total.timedCount - 1, 1)));
        total.medianNs = quantile(durationsNs, kMedian);
        total.p99Ns = quantile(durationsNs, kP99);
        durationsNs = std::vector<int64_t>();
        return total;
    }
};

std::vector<Total> sumFunctions(const Trace& trace, const Dependencies& dependencies, const TimeRange& range,
                                const Job& job)
{
    std::vector<Tally> tallies(trace.functions.size());
    for (const Call& call : trace.calls)
        tallies[call.function].total.count += range.holds(call.startNs);
    for (Tally& tally : tallies)
        tally.durationsNs.reserve(static_cast<size_t>(tally.total.count));
    for (Index i = 0; i < trace.calls.size(); ++i) {
        job.step("Adding up", i, trace.calls.size());
        const Call& call = trace.calls[i];
        if (!range.holds(call.startNs))
            continue;
        Tally& tally = tallies[call.function];
        tally.total.errorCount += call.error != 0;
        tally.addTime(i, call.durationNs());
        if (call.blocks) {
            const std::optional<BlockingSplit> split = splitBlockingCall(trace, dependencies, i);
            addTo(tally.total.blockedNs, split ? split->waitingNs + split->ownNs : call.durationNs());
        }
    }
    std::vector<Total> totals;
    for (Index function = 0; function < tallies.size(); ++function) {
        if (tallies[function].total.count > 0)
            totals.push_back(tallies[function].finish(trace.functions[function].name, function));
    }
    return totals;
}

} // namespace

int64_t Total::estimatedNs() const
{
    int64_t ns = totalNs;
    addTo(ns, expectedNs);
    return ns;
}

int64_t momentOf(const Trace& trace, const Command& command)
{
    const int64_t ns = command.has(Start) ? command.ns[Start] : trace.enqueuedNs(command);
    return ns != kNoTime ? ns : trace.startNs;
}

Totals sumTotals(const Trace& trace, const Dependencies& dependencies, const TimeRange& range, const Job& job)
{
    Totals totals{sumFunctions(trace, dependencies, range, job)};
    std::map<std::pair<Index, Index>, Tally> kernels;
    std::map<std::pair<Index, Index>, Tally> kernelsBySize;
    std::map<std::pair<Index, Index>, Tally> transfers;
    for (Index i = 0; i < trace.commands.size(); ++i) {
        job.step("Adding up", i, trace.commands.size());
        const Command& command = trace.commands[i];
        if (!command.isWork() || !range.holds(momentOf(trace, command)))
            continue;
        if (command.kind() == CommandKind::Kernel) {
            kernels[{command.name, kNoIndex}].add(i, command);
            kernelsBySize[{command.name, command.geometry}].add(i, command);
        } else {
            transfers[{command.typeName, kNoIndex}].add(i, command);
        }
    }
    for (auto [tallies, list] : {std::pair(&kernels, &totals.kernels),
                                 {&kernelsBySize, &totals.kernelsBySize},
                                 {&transfers, &totals.transfers}}) {
        for (auto& [key, tally] : *tallies)
            list->push_back(tally.finish(trace.names[key.first], key.first, key.second));
    }
    for (std::vector<Total>* list : {&totals.functions, &totals.kernels, &totals.kernelsBySize, &totals.transfers}) {
        std::stable_sort(list->begin(), list->end(), [](const Total& a, const Total& b) {
            return a.estimatedNs() != b.estimatedNs() ? a.estimatedNs() > b.estimatedNs() : a.name < b.name;
        });
    }
    return totals;
}

std::string describeGeometry(const Geometry& geometry)
{
    const std::string size = fmt::format("{}", fmt::join(geometry.size, " × "));
    return geometry.groupSize.empty() ? size
                                      : fmt::format("{} in groups of {}", size, fmt::join(geometry.groupSize, " × "));
}

} // namespace gapline
