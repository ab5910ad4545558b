#include "model/analysis/timed_samples.h"

#include "model/analysis/policy.h"
#include "model/analysis/usual_lags.h"

#include <bit>
#include <cmath>
#include <set>

namespace gapline {
namespace {

using policy::kLongestEnqueueNs;
using policy::kUnseenLagNs;

bool areEnough(const auto& samples, int64_t least = policy::kLeastRepeats)
{
    return std::ssize(samples) >= least;
}

bool isSample(const Command& command)
{
    return command.isMeasuredWork() && !command.isBound && command.call != kNoIndex;
}

int64_t skewOf(std::vector<int64_t>& lagsNs, int64_t noiseNs)
{
    if (lagsNs.empty())
        return 0;
    const int64_t medianNs = median(lagsNs);
    int64_t sumNs = 0;
    for (const int64_t ns : lagsNs)
        addTo(sumNs, std::clamp(ns - medianNs, -noiseNs, noiseNs));
    return std::max<int64_t>(0, sumNs / std::ssize(lagsNs));
}

/// The times of one thing that the host does, with its command timed and without.
struct Contrast {
    std::array<std::vector<int64_t>, 2> ns;

    void addTo(int64_t& sumNs, int64_t& count) const
    {
        if (!areEnough(ns[0]) || !areEnough(ns[1]))
            return;
        gapline::addTo(sumNs, scaled(median(ns[1]) - median(ns[0]), static_cast<double>(ns[1].size())));
        count += std::ssize(ns[1]);
    }
};

} // namespace

void TimedSamples::Series::finish()
{
    // A rare long run says nothing about the commands around it.
    std::vector<int64_t> sorted = runsNs;
    const double usualShare = areEnough(runsNs, policy::kManyRepeats) ? policy::kSaturatedShare : kMedian;
    const int64_t limitNs = policy::kClearFactor * quantile(sorted, usualShare);
    int64_t allNs = 0;
    for (const int64_t runNs : runsNs) {
        sumsNs.push_back(sumsNs.back());
        addTo(sumsNs.back(), std::min(runNs, limitNs));
        addTo(allNs, runNs);
    }
    for (const Index command : commands)
        indexSums.push_back(indexSums.back() + command);
    const int64_t count = std::ssize(runsNs);
    leastNs = *std::min_element(runsNs.begin(), runsNs.end());
    outlierNs = (allNs - sumsNs.back()) / count;
    // From the steps between neighbours, so that a drift does not count as an error.
    double squares = 0;
    for (size_t i = 1; i < runsNs.size(); ++i) {
        const auto step = static_cast<double>(std::min(runsNs[i], limitNs) - std::min(runsNs[i - 1], limitNs));
        squares += step * step / 2;
    }
    errorNs = static_cast<int64_t>(std::sqrt(squares)) / count;
}

/// On the line between the means of the samples before and after, so that a drift is followed.
TimedSamples::Expected TimedSamples::Series::at(Index command) const
{
    const auto next =
        static_cast<size_t>(std::lower_bound(commands.begin(), commands.end(), command) - commands.begin());
    const auto meanOf = [&](size_t from, size_t to) {
        const auto count = static_cast<int64_t>(to - from);
        return std::pair(ratio(indexSums[to] - indexSums[from], count), (sumsNs[to] - sumsNs[from]) / count);
    };
    const size_t first = next - std::min(next, policy::kNeighbours);
    const size_t end = std::min(next + policy::kNeighbours, commands.size());
    int64_t meanNs = meanOf(first, end).second;
    int64_t lowNs = meanNs;
    if (first != next && next != end) {
        const auto [beforeAt, beforeNs] = meanOf(first, next);
        const auto [afterAt, afterNs] = meanOf(next, end);
        meanNs = beforeNs + scaled(afterNs - beforeNs, (command - beforeAt) / (afterAt - beforeAt));
        lowNs = std::min(meanNs, scaled(std::min(beforeNs, afterNs), policy::kMostDrift));
    }
    const int64_t runNs = std::max(leastNs, lowNs - errorNs);
    return {.runNs = runNs, .leastRunNs = leastNs, .doubtNs = std::max<int64_t>(0, meanNs - runNs) + outlierNs};
}

TimedSamples::TimedSamples(const Trace& trace, const Dependencies& dependencies)
    : m_trace(trace), m_dependencies(dependencies), m_habits(trace.devices.size()),
      m_profilesUntimed(trace.devices.size())
{
    for (const Command& command : trace.commands) {
        if (command.isProfiled)
            m_profilesUntimed[trace.deviceOf(command)] = true;
    }
    collectRuns();
    measureHabits();
    measureLaunches();
}

TimedSamples::FamilyKey TimedSamples::familyOf(const Command& command) const
{
    auto size = static_cast<uint64_t>(std::max<int64_t>(command.bytes, 1));
    if (command.kind() == CommandKind::Kernel && command.geometry != kNoIndex) {
        for (const int64_t length : m_trace.geometries[command.geometry].size)
            size *= static_cast<uint64_t>(length);
    }
    return {m_trace.deviceOf(command), command.name, std::bit_width(size), m_trace.calls[command.call].blocks};
}

TimedSamples::WorkloadKey TimedSamples::workloadOf(const Command& command) const
{
    return {familyOf(command), command.kernel, command.scalarsHash};
}

TimedSamples::TwinKey TimedSamples::twinOf(const Command& command) const
{
    return {workloadOf(command), command.geometry, command.bytes, m_trace.siteOf(command)};
}

ProfilingCost TimedSamples::untimedCostOf(Index device, bool isTransfer) const
{
    const std::optional<ProfilingCost>& cost = m_trace.devices[device].profiledQueueCosts[isTransfer];
    return m_profilesUntimed[device] && cost ? *cost : ProfilingCost();
}

bool TimedSamples::isAlone(Index command) const
{
    const Readiness& ready = m_dependencies.readinessOf(command);
    return ready.isKnown && ready.ns <= m_trace.calls[m_trace.commands[command].call].startNs;
}

/// Timing lengthens an enqueue and hardly what follows it, so launches count from the call's end.
int64_t TimedSamples::launchedNs(Index command) const
{
    const Call& call = m_trace.calls[m_trace.commands[command].call];
    if (call.blocks)
        return call.startNs;
    const Index flush = m_dependencies.flushOf(command);
    const bool isHeld = habitsOf(m_trace.commands[command]).isLazy && flush != kNoIndex;
    return isHeld ? m_trace.calls[flush].startNs : call.endNs;
}

void TimedSamples::collectRuns()
{
    std::set<std::tuple<Index, Index, Index>> warm;
    for (Index i = 0; i < m_trace.commands.size(); ++i) {
        const Command& command = m_trace.commands[i];
        // The first of its name can include compiling, or a first touch of memory.
        if (warm.insert({m_trace.deviceOf(command), command.name, command.kernel}).second || !isSample(command))
            continue;
        for (Series* series : {&m_families[familyOf(command)].series, &m_workloads[workloadOf(command)],
                               &m_twins[twinOf(command)], &m_onSameMemory[{twinOf(command), command.arguments}]}) {
            series->commands.push_back(i);
            series->runsNs.push_back(command.runNs());
        }
    }
    std::erase_if(m_twins, [](const auto& twins) { return twins.second.commands.size() == 1; });
    std::erase_if(m_onSameMemory, [](const auto& same) { return !areEnough(same.second.commands); });
    for (auto& [key, series] : m_onSameMemory)
        series.finish();
    for (auto& [key, series] : m_workloads)
        series.finish();
    for (auto& [key, series] : m_twins)
        series.finish();
    for (auto& [key, family] : m_families)
        family.series.finish();
}

void TimedSamples::measureHabits()
{
    // These launches count from `launchedNs`, unlike those of measureLags.
    struct Launches {
        std::vector<int64_t> allNs;
        std::vector<int64_t> aloneNs;
        int64_t lazyVotes = 0;
    };
    std::vector<Launches> launches(m_habits.size());
    for (Index i = 0; i < m_trace.commands.size(); ++i) {
        const Command& command = m_trace.commands[i];
        if (!isSample(command))
            continue;
        const Call& call = m_trace.calls[command.call];
        if (call.blocks) {
            const bool returnedFirst = call.endNs + kUnseenLagNs < command.ns[Start];
            m_habits[m_trace.deviceOf(command)].defersWrites |= command.does(effect::ReadsHost) && returnedFirst;
            continue;
        }
        Launches& own = launches[m_trace.deviceOf(command)];
        const Index flush = m_dependencies.flushOf(i);
        const int64_t flushNs = flush != kNoIndex ? m_trace.calls[flush].startNs : kNoTime;
        const bool isHeld = flush != kNoIndex && command.ns[Submit] >= flushNs;
        own.allNs.push_back(command.ns[Start] - (isHeld ? flushNs : call.endNs));
        if (!isAlone(i))
            continue;
        own.aloneNs.push_back(own.allNs.back());
        if (flushNs > call.endNs + kLongestEnqueueNs)
            own.lazyVotes += isHeld ? 1 : -1;
    }
    std::vector<DeviceLags> devices = measureLags(m_trace, m_dependencies);
    for (Index device = 0; device < devices.size(); ++device) {
        LagSamples& lags = devices[device].classes[DeviceLags::TimedKernel];
        lags.add(devices[device].classes[DeviceLags::TimedTransfer]);
        const ProfilingCost cost =
            m_trace.devices[device].profilingCosts[0].value_or(ProfilingCost{.bareGapNs = kUnseenLagNs});
        Habits& habits = m_habits[device];
        habits.isLazy = launches[device].lazyVotes > 0;
        habits.chainNs = areEnough(lags.chainNs) ? median(lags.chainNs) - cost.streamNs : cost.bareGapNs;
        habits.chainNs += untimedCostOf(device, false).streamNs;
        habits.wakeNs = lags.wakeNs.empty() ? kUnseenLagNs : std::max<int64_t>(0, median(lags.wakeNs));
        habits.launchNs = std::min(quantile(launches[device].allNs, policy::kLittleShare), kLongestEnqueueNs);
        habits.noiseNs = policy::kNoiseFactor * (habits.wakeNs + std::max(habits.launchNs, kUnseenLagNs));
        habits.chainSkewNs = skewOf(lags.chainNs, habits.noiseNs);
        habits.wakeSkewNs = skewOf(lags.wakeNs, habits.noiseNs);
        habits.launchSkewNs = skewOf(launches[device].aloneNs, habits.noiseNs);
    }
}

void TimedSamples::measureLaunches()
{
    for (auto& [key, family] : m_families) {
        std::vector<int64_t> launch, queued, submit, wake; // NOLINT(readability-isolate-declaration)
        for (const Index i : family.series.commands) {
            const Command& command = m_trace.commands[i];
            wake.push_back(m_trace.calls[command.call].endNs - command.ns[End]);
            if (!isAlone(i) || !command.has(Queued) || !command.has(Submit))
                continue;
            launch.push_back(command.ns[Start] - launchedNs(i));
            queued.push_back(command.ns[Start] - command.ns[Queued]);
            submit.push_back(command.ns[Start] - command.ns[Submit]);
        }
        family.wakeNs = median(wake);
        if (!areEnough(launch, policy::kFewestSamples))
            continue;
        family.queuedNs = median(queued);
        family.submitNs = median(submit);
        family.launchNs = median(launch);
    }
}

std::optional<TimedSamples::Expected> TimedSamples::expectRun(Index index) const
{
    const Command& command = m_trace.commands[index];
    if (const auto same = m_onSameMemory.find({twinOf(command), command.arguments}); same != m_onSameMemory.end())
        return same->second.at(index);
    if (const auto twins = m_twins.find(twinOf(command)); twins != m_twins.end())
        return twins->second.at(index);
    if (const auto workload = m_workloads.find(workloadOf(command)); workload != m_workloads.end())
        return workload->second.at(index);
    const auto family = m_families.find(familyOf(command));
    if (family == m_families.end())
        return std::nullopt;
    // Launches with other arguments show no more than how short it can be.
    const Expected others = family->second.series.at(index);
    return Expected{.runNs = others.leastRunNs, .doubtNs = others.runNs + others.doubtNs - others.leastRunNs};
}

std::optional<TimedSamples::Expected> TimedSamples::expect(Index index) const
{
    const std::optional<Expected> run = expectRun(index);
    if (!run)
        return std::nullopt;
    const Command& command = m_trace.commands[index];
    const Family& family = m_families.at(familyOf(command));
    const Call& call = m_trace.calls[command.call];
    const Habits& habits = habitsOf(command);

    Expected expected = *run;
    expected.wakeNs = std::max<int64_t>(0, family.wakeNs);
    const int64_t launchNs = launchedNs(index);
    const int64_t earliestNs = launchNs > call.endNs ? launchNs : call.startNs;
    expected.startNs = launchNs + family.launchNs.value_or(habits.launchNs);
    if (call.blocks)
        expected.startNs = std::min(expected.startNs, call.endNs - family.wakeNs - expected.runNs);
    expected.startNs = std::max(expected.startNs, earliestNs);
    expected.queuedNs =
        habits.isLazy ? call.startNs : std::clamp(expected.startNs - family.queuedNs, call.startNs, call.endNs);
    // A blocking call starts late because of earlier work, which its own lags know nothing of.
    expected.queuedNs = call.blocks ? call.startNs : expected.queuedNs;
    expected.submitNs =
        call.blocks ? call.startNs : std::max({earliestNs, expected.queuedNs, expected.startNs - family.submitNs});
    return expected;
}

std::array<std::optional<ProfilingCost>, 2> TimedSamples::costsOf(Index device) const
{
    std::map<FamilyKey, std::array<Contrast, 2>> contrasts; // Of the enqueue, and from there until the wait is over.
    for (Index i = 0; i < m_trace.commands.size(); ++i) {
        const Command& command = m_trace.commands[i];
        const bool isTimed = isSample(command);
        if (command.call == kNoIndex || m_trace.deviceOf(command) != device || !command.isWork() ||
            (!isTimed && command.state != CommandState::Untimed))
            continue;
        const Call& call = m_trace.calls[command.call];
        auto& [enqueue, roundTrip] = contrasts[familyOf(command)];
        if (!call.blocks && call.durationNs() <= kLongestEnqueueNs)
            enqueue.ns[isTimed].push_back(call.durationNs());
        // Only a command that has the device to itself, between two waits.
        const Index previous = m_dependencies.previousOf(i);
        const Index wait = m_dependencies.flushOf(i);
        if (wait != kNoIndex && wait <= command.call + 1 && m_trace.calls[wait].blocks &&
            (previous == kNoIndex || m_dependencies.flushOf(previous) < command.call))
            roundTrip.ns[isTimed].push_back(m_trace.calls[wait].endNs - call.startNs);
    }
    std::array<std::optional<ProfilingCost>, 2> costs = m_trace.devices[device].profilingCosts;
    std::array<std::array<std::pair<int64_t, int64_t>, 2>, 2> sums{};
    for (const auto& [key, pair] : contrasts) {
        const auto family = m_families.find(key);
        if (family == m_families.end())
            continue;
        auto& own = sums[m_trace.commands[family->second.series.commands[0]].kind() != CommandKind::Kernel];
        for (size_t i = 0; i < own.size(); ++i)
            pair[i].addTo(own[i].first, own[i].second);
    }
    for (size_t kind = 0; kind < costs.size(); ++kind) {
        const auto& [enqueue, roundTrip] = sums[kind];
        if (enqueue.second + roundTrip.second == 0)
            continue;
        ProfilingCost cost = costs[kind].value_or(ProfilingCost{.bareGapNs = m_habits[device].chainNs});
        // The run cannot show what its untimed commands paid too.
        const ProfilingCost shared = untimedCostOf(device, kind != 0);
        if (enqueue.second > 0)
            cost.enqueueNs = shared.enqueueNs + std::max<int64_t>(0, enqueue.first / enqueue.second);
        if (roundTrip.second > 0)
            cost.roundTripNs = shared.roundTripNs + std::max<int64_t>(0, roundTrip.first / roundTrip.second);
        cost.roundTripNs = std::max(cost.roundTripNs, cost.enqueueNs);
        costs[kind] = cost;
    }
    return costs;
}

} // namespace gapline
