#include "model/compare/counted_loops.h"

#include "model/analysis/policy.h"

#include <cmath>

namespace gapline {
namespace {

/// The commands of one name from one line.
struct Series {
    Index name = 0;
    bool isKernel = false;
    int64_t count = 0;
    TimeRange range{INT64_MAX, INT64_MIN};
    Index first = 0; ///< How many launches come before its first command,
    Index last = 0;  ///< and before its last.

    /// Set-up code often fills a handful of buffers from one line.
    bool isLoop() const { return count >= (isKernel ? policy::kLeastRepeats : policy::kManyRepeats); }
};

std::vector<Series> findSeries(const Trace& trace)
{
    std::map<std::pair<Index, Index>, Series> found;
    Index launchCount = 0;
    for (const Command& command : trace.commands) {
        const int64_t ns = askedNs(trace, command);
        if (command.kind() == CommandKind::Marker)
            continue;
        const bool isKernel = command.kind() == CommandKind::Kernel;
        const Series fresh{.name = command.name, .isKernel = isKernel, .first = launchCount};
        Series& series = found.try_emplace({trace.siteOf(command), command.name}, fresh).first->second;
        ++series.count;
        series.range = {std::min(series.range.startNs, ns), std::max(series.range.endNs, ns)};
        series.last = launchCount;
        launchCount += isKernel;
    }
    std::vector<Series> all;
    all.reserve(found.size());
    for (const auto& [key, series] : found)
        all.push_back(series);
    std::ranges::stable_sort(all, {}, [](const Series& series) { return series.range.startNs; });
    return all;
}

/// Series that overlap are one loop. Where it has kernels, they speak for it.
std::vector<std::vector<Series>> groupIntoLoops(const std::vector<Series>& all)
{
    std::vector<std::vector<Series>> loops;
    int64_t endNs = INT64_MIN;
    for (const Series& series : all) {
        if (!series.isLoop())
            continue;
        if (loops.empty() || series.range.startNs > endNs)
            loops.emplace_back();
        loops.back().push_back(series);
        endNs = std::max(endNs, series.range.endNs);
    }
    for (std::vector<Series>& members : loops) {
        if (std::ranges::any_of(members, &Series::isKernel))
            std::erase_if(members, [](const Series& series) { return !series.isKernel; });
    }
    return loops;
}

/// The first of those with the count that most of them share.
const Series& findOpener(const std::vector<Series>& members)
{
    std::map<int64_t, int64_t> support;
    for (const Series& series : members)
        ++support[series.count];
    return *std::ranges::max_element(members, {},
                                     [&](const Series& s) { return std::pair(support[s.count], s.count); });
}

TimeRange rangeOfRounds(const std::vector<Series>& members, const Series& opener)
{
    const Series& last = *std::ranges::max_element(members, {}, [](const Series& s) { return s.range.endNs; });
    // Loops that share a line are taken for one, and then no kernel may run through all of it.
    const bool runsThrough = policy::isNearlyAll(opener.last - opener.first, last.last - members.front().first);
    return runsThrough ? opener.range : TimeRange{members.front().range.startNs, last.range.endNs};
}

void addWaits(const Trace& trace, std::map<std::string, CountedLoops::Step>& steps)
{
    std::map<std::pair<Index, Index>, int64_t> counts; // By function and site.
    for (const Call& call : trace.calls) {
        if (trace.roleOf(call) == CallRole::Finish || trace.roleOf(call) == CallRole::WaitForEvents)
            ++counts[{call.function, call.site}];
    }
    for (const auto& [key, count] : counts) {
        CountedLoops::Step& step = steps[trace.functions[key.first].name];
        step.count += count;
        step.turns = std::max(step.turns, count);
    }
}

} // namespace

CountedLoops::CountedLoops(const Trace& trace)
{
    std::map<Index, int64_t> sizes; // By name.
    for (const Command& command : trace.commands) {
        const bool isKernel = command.kind() == CommandKind::Kernel;
        addTo(sizes[command.name], isKernel ? countWorkItems(trace, command) : std::max<int64_t>(command.bytes, 0));
    }
    const std::vector<Series> all = findSeries(trace);
    for (const Series& series : all) {
        Step& step = m_steps[trace.names[series.name]];
        step = {series.isKernel, step.count + series.count, std::max(step.turns, series.count), sizes[series.name]};
    }
    addWaits(trace, m_steps);
    for (const std::vector<Series>& members : groupIntoLoops(all)) {
        const Series& opener = findOpener(members);
        Loop& loop = m_loops.emplace_back(Loop{rangeOfRounds(members, opener), opener.count - 1});
        for (const Series& series : members)
            loop.names.push_back(trace.names[series.name]);
    }
}

int64_t CountedLoops::roundCount() const
{
    int64_t count = 0;
    for (const Loop& loop : m_loops)
        count += loop.roundCount;
    return count;
}

bool CountedLoops::holds(int64_t ns) const
{
    const auto loop = std::ranges::partition_point(m_loops, [&](const Loop& l) { return l.range.endNs <= ns; });
    return loop != m_loops.end() && loop->range.holds(ns);
}

double CountedLoops::lengthOf(const CountedLoops& other) const
{
    double rounds = 0;
    for (const Loop& loop : m_loops)
        rounds += static_cast<double>(loop.roundCount) * lengthOf(loop, other);
    return m_loops.empty() ? 1 : rounds / static_cast<double>(roundCount());
}

/// An edit changes the counts of some steps, and another number of rounds changes those of all. So the step that
/// changed least tells the length.
double CountedLoops::lengthOf(const Loop& loop, const CountedLoops& other) const
{
    const auto lengthBy = [](int64_t ownTurns, int64_t otherTurns) {
        return ratio(std::max<int64_t>(otherTurns - 1, 1), ownTurns - 1);
    };
    std::vector<double> lengths;
    for (const std::string& name : loop.names) {
        const Step& own = m_steps.at(name);
        if (const auto same = other.m_steps.find(name); same != other.m_steps.end()) {
            const bool isSameWork = own.size > 0 && own.size == same->second.size;
            lengths.push_back(isSameWork ? 1 : lengthBy(own.turns, same->second.turns));
        }
    }
    // Kernels that were renamed or fused stand for those that are gone.
    const int64_t turns = loop.roundCount + 1;
    const bool areAllGone = lengths.empty();
    for (const auto& [name, step] : other.m_steps) {
        const auto own = m_steps.find(name);
        const bool isStandIn = areAllGone && step.isKernel && own == m_steps.end();
        const bool wasInEachRound = !step.isKernel && own != m_steps.end() && own->second.turns == turns;
        if ((isStandIn || wasInEachRound) && step.turns >= policy::kLeastRepeats)
            lengths.push_back(lengthBy(turns, step.turns));
    }
    if (lengths.empty())
        return 1;
    return std::ranges::min(lengths, {}, [](double length) { return std::abs(std::log(length)); });
}

int64_t askedNs(const Trace& trace, const Command& command)
{
    const int64_t ns = trace.askedNs(command);
    return ns != kNoTime ? ns : trace.startNs;
}

int64_t countWorkItems(const Trace& trace, const Command& command)
{
    int64_t count = 1;
    if (command.geometry == kNoIndex)
        return count;
    for (const int64_t side : trace.geometries[command.geometry].size)
        count = scaled(count, static_cast<double>(std::max<int64_t>(side, 0)));
    return count;
}

} // namespace gapline
