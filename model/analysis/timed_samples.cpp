#include "model/analysis/timed_samples.h"

#include "model/base/statistics.h"

#include <bit>
#include <cmath>
#include <set>

namespace gapline {
namespace {

constexpr size_t kNeighbours = 16;
/// A larger difference between the samples before a command and after it may be a step, at any time between.
constexpr double kMostDrift = 1.15;
constexpr size_t kEnoughForTail = 10;
constexpr size_t kEnoughLags = 3;
constexpr size_t kEnoughToCompare = 5;
constexpr int64_t kHeldBackNs = 50'000;
constexpr int64_t kUnseenLagNs = 2000;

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
        if (std::min(ns[0].size(), ns[1].size()) < kEnoughToCompare)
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
    const int64_t limitNs = runsNs.size() < kEnoughForTail ? 2 * median(sorted) : 2 * quantile(sorted, 0.9);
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
    for (size_t i = 2; i < sumsNs.size(); ++i)
        squares += std::pow(sumsNs[i] - 2 * sumsNs[i - 1] + sumsNs[i - 2], 2) / 2;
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
    const size_t first = next - std::min(next, kNeighbours);
    const size_t end = std::min(next + kNeighbours, commands.size());
    int64_t meanNs = meanOf(first, end).second;
    int64_t lowNs = meanNs;
    if (first != next && next != end) {
        const auto [beforeAt, beforeNs] = meanOf(first, next);
        const auto [afterAt, afterNs] = meanOf(next, end);
        meanNs = beforeNs + scaled(afterNs - beforeNs, (command - beforeAt) / (afterAt - beforeAt));
        lowNs = std::min(meanNs, scaled(std::min(beforeNs, afterNs), kMostDrift));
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
    findFlushes();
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
    const bool isHeld = habitsOf(m_trace.commands[command]).isLazy && m_flushes[command] != kNoIndex;
    return isHeld ? m_trace.calls[m_flushes[command]].startNs : call.endNs;
}

void TimedSamples::findFlushes()
{
    m_flushes.resize(m_trace.commands.size(), kNoIndex);
    std::vector<Index> ofQueue(m_trace.queues.size(), kNoIndex);
    std::vector<Index> ofThread(m_trace.threads.size(), kNoIndex);
    for (auto i = static_cast<Index>(m_trace.calls.size()); i-- > 0;) {
        const Call& call = m_trace.calls[i];
        if (call.blocks || m_trace.roleOf(call) == CallRole::Flush) {
            const Index queue = m_dependencies.queueOf(call);
            (queue != kNoIndex ? ofQueue[queue] : ofThread[call.thread]) = i;
        }
        if (call.hasCommand)
            m_flushes[call.command()] =
                std::min(ofQueue[m_trace.commands[call.command()].queue], ofThread[call.thread]);
    }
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
    std::erase_if(m_twins, [](const auto& twins) { return twins.second.commands.size() < 2; });
    std::erase_if(m_onSameMemory, [](const auto& same) { return same.second.commands.size() < kEnoughToCompare; });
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
    struct Lags {
        std::vector<int64_t> chain, wake, launch, launchAlone;
        int64_t lazyVotes = 0;
    };
    std::vector<Lags> lags(m_habits.size());
    for (Index i = 0; i < m_trace.commands.size(); ++i) {
        const Command& command = m_trace.commands[i];
        if (!isSample(command))
            continue;
        if (const Call& call = m_trace.calls[command.call]; call.blocks) {
            const bool returnedFirst = call.endNs + kUnseenLagNs < command.ns[Start];
            m_habits[m_trace.deviceOf(command)].defersWrites |= command.does(effect::ReadsHost) && returnedFirst;
            continue;
        }
        Lags& own = lags[m_trace.deviceOf(command)];
        const int64_t enqueuedNs = m_trace.calls[command.call].endNs;
        const Readiness& ready = m_dependencies.readinessOf(i);
        const int64_t flushNs = m_flushes[i] != kNoIndex ? m_trace.calls[m_flushes[i]].startNs : kNoTime;
        const bool isHeld = flushNs != kNoTime && command.ns[Submit] >= flushNs;
        if (isAlone(i) && flushNs > enqueuedNs + kHeldBackNs)
            own.lazyVotes += isHeld ? 1 : -1;
        if (ready.isKnown && ready.command != kNoIndex && ready.ns > enqueuedNs)
            own.chain.push_back(command.ns[Start] - ready.ns);
        own.launch.push_back(command.ns[Start] - (isHeld ? flushNs : enqueuedNs));
        if (isAlone(i))
            own.launchAlone.push_back(own.launch.back());
    }
    for (Index i = 0; i < m_trace.calls.size(); ++i) {
        const Call& call = m_trace.calls[i];
        const Readiness work = call.blocks && !call.hasCommand ? m_dependencies.workOf(i) : Readiness();
        if (work.isKnown && work.command != kNoIndex && work.ns > call.startNs)
            lags[m_trace.deviceOf(m_trace.commands[work.command])].wake.push_back(call.endNs - work.ns);
    }
    for (size_t device = 0; device < lags.size(); ++device) {
        Lags& own = lags[device];
        Habits& habits = m_habits[device];
        const std::optional<ProfilingCost>& cost = m_trace.devices[device].profilingCosts[0];
        habits.isLazy = own.lazyVotes > 0;
        habits.chainNs = cost ? cost->bareGapNs : kUnseenLagNs;
        if (own.chain.size() >= kEnoughToCompare)
            habits.chainNs = median(own.chain) - (cost ? cost->streamNs : 0);
        habits.chainNs += untimedCostOf(static_cast<Index>(device), false).streamNs;
        habits.wakeNs = own.wake.empty() ? kUnseenLagNs : std::max<int64_t>(0, median(own.wake));
        habits.launchNs = std::min(quantile(own.launch, 0.1), kHeldBackNs);
        habits.noiseNs = 4 * (habits.wakeNs + std::max(habits.launchNs, kUnseenLagNs));
        habits.chainSkewNs = skewOf(own.chain, habits.noiseNs);
        habits.wakeSkewNs = skewOf(own.wake, habits.noiseNs);
        habits.launchSkewNs = skewOf(own.launchAlone, habits.noiseNs);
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
        family.queuedNs = launch.size() >= kEnoughLags ? median(queued) : kHeldBackNs;
        family.submitNs = launch.size() >= kEnoughLags ? median(submit) : kHeldBackNs;
        if (launch.size() >= kEnoughLags)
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
        const Index wait = m_flushes[i];
        if (wait != kNoIndex && wait <= command.call + 1 && m_trace.calls[wait].blocks &&
            (previous == kNoIndex || m_flushes[previous] < command.call))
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
