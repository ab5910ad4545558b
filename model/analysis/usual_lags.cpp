#include "model/analysis/usual_lags.h"

#include "model/analysis/policy.h"

#include <set>

namespace gapline {
namespace {

using Series = std::vector<int64_t> LagSamples::*;

/// `other` is of the other kind of command, and stands in where `own` has no samples.
UsualLags::Lags summarise(LagSamples& own, LagSamples& other)
{
    const auto lagAt = [&](Series series, double share) {
        std::vector<int64_t>& samplesNs = (own.*series).empty() ? other.*series : own.*series;
        return std::max<int64_t>(0, quantile(samplesNs, share));
    };
    const auto usual = [&](Series series) { return lagAt(series, kMedian); };
    // Nothing marks the launches that are warm, and few may be, but the quickest ones are.
    const auto warm = [&](Series series) { return std::min(lagAt(series, policy::kLittleShare), policy::kLaunchNs); };

    UsualLags::Lags lags{.launchNs = usual(&LagSamples::launchNs),
                         .chainNs = usual(&LagSamples::chainNs),
                         .wakeNs = usual(&LagSamples::wakeNs),
                         .enqueueNs = usual(&LagSamples::enqueueNs),
                         .warmLaunchNs = warm(&LagSamples::launchNs),
                         .warmEnqueueNs = warm(&LagSamples::enqueueNs),
                         .hasSeenChain = std::ssize(own.chainNs) >= policy::kLeastRepeats};
    if (!lags.hasSeenChain)
        lags.chainNs = std::min(lags.launchNs, policy::kUnseenLagNs);
    return lags;
}

std::vector<bool> findFirstLaunches(const Trace& trace)
{
    std::vector<bool> isFirst(trace.commands.size());
    std::set<std::tuple<Index, Index, Index>> shapes;
    std::set<std::tuple<Index, Index, std::vector<int64_t>>> variants;
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Command& command = trace.commands[i];
        const Index device = trace.deviceOf(command);
        if (command.kind() != CommandKind::Kernel || !shapes.insert({device, command.kernel, command.geometry}).second)
            continue;
        const Geometry geometry = command.geometry != kNoIndex ? trace.geometries[command.geometry] : Geometry();
        // Where the driver chooses the groups, they follow from the global size.
        const std::vector<int64_t>& groups = geometry.groupSize.empty() ? geometry.size : geometry.groupSize;
        isFirst[i] = variants.insert({device, command.kernel, groups}).second;
    }
    return isFirst;
}

void append(std::vector<int64_t>& to, const std::vector<int64_t>& from)
{
    to.insert(to.end(), from.begin(), from.end());
}

void addLagsBefore(const Command& command, const Call& call, const Readiness& ready, LagSamples& samples)
{
    if (!call.blocks)
        samples.enqueueNs.push_back(call.durationNs());
    if (!ready.isKnown)
        return;
    if (ready.ns <= call.startNs) {
        const bool wasHeldBack = command.has(Submit) && command.ns[Submit] > call.endNs + policy::kLongestEnqueueNs;
        samples.launchNs.push_back(command.ns[Start] - (wasHeldBack ? command.ns[Submit] : call.startNs));
    } else if (ready.command != kNoIndex && call.endNs < ready.ns) {
        samples.chainNs.push_back(command.ns[Start] - ready.ns);
    }
}

} // namespace

void LagSamples::add(const LagSamples& other)
{
    for (const Series series : {&LagSamples::launchNs, &LagSamples::chainNs, &LagSamples::wakeNs,
                                &LagSamples::blockingWakeNs, &LagSamples::enqueueNs})
        append(this->*series, other.*series);
}

DeviceLags::Class DeviceLags::classOf(const Command& command)
{
    if (command.kind() == CommandKind::Kernel)
        return command.isEstimated ? EstimatedKernel : TimedKernel;
    return command.isEstimated ? EstimatedTransfer : TimedTransfer;
}

std::vector<DeviceLags> measureLags(const Trace& trace, const Dependencies& dependencies)
{
    std::vector<DeviceLags> devices(trace.devices.size());
    const auto samplesOf = [&](const Command& command) -> LagSamples& {
        return devices[trace.deviceOf(command)].classes[DeviceLags::classOf(command)];
    };
    const std::vector<bool> isFirstLaunch = findFirstLaunches(trace);
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Command& command = trace.commands[i];
        if (command.isTimedWork() && command.call != kNoIndex && !command.isBound && !isFirstLaunch[i])
            addLagsBefore(command, trace.calls[command.call], dependencies.readinessOf(i), samplesOf(command));
    }
    for (Index i = 0; i < trace.calls.size(); ++i) {
        const Call& call = trace.calls[i];
        if (!call.blocks)
            continue;
        const Readiness work = dependencies.workOf(i);
        if (!work.isKnown || work.command == kNoIndex || work.ns <= call.startNs)
            continue;
        LagSamples& samples = samplesOf(trace.commands[work.command]);
        (call.hasCommand ? samples.blockingWakeNs : samples.wakeNs).push_back(call.endNs - work.ns);
    }
    return devices;
}

UsualLags::UsualLags(const Trace& trace, const Dependencies& dependencies)
    : m_trace(trace), m_isFirstLaunch(findFirstLaunches(trace))
{
    for (DeviceLags& device : measureLags(trace, dependencies)) {
        for (LagSamples& samples : device.classes)
            append(samples.wakeNs, samples.blockingWakeNs);
        auto& [timedKernels, timedTransfers, otherKernels, otherTransfers] = device.classes;
        m_lags.push_back({summarise(timedKernels, timedTransfers), summarise(timedTransfers, timedKernels),
                          summarise(otherKernels, otherTransfers), summarise(otherTransfers, otherKernels)});
    }
}

const ProfilingCost* profilingCostOf(const Trace& trace, const Command& command)
{
    const Device& device = trace.devices[trace.deviceOf(command)];
    const bool isTimed = command.isMeasuredWork() || (command.type == CommandType::MARKER && command.hasRun());
    if (!isTimed && !(command.isProfiled && command.isWork()))
        return nullptr;
    const auto& costs = isTimed ? device.profilingCosts : device.profiledQueueCosts;
    const std::optional<ProfilingCost>& cost = costs[command.kind() != CommandKind::Kernel];
    return cost ? &*cost : nullptr;
}

FixedCost fixedCostOf(const Trace& trace, const Call& call)
{
    if (trace.clockReadNs == 0)
        return {};
    const CallRole role = trace.roleOf(call);
    int64_t measuredNs = trace.callCostNs;
    if (role == CallRole::SetArgument)
        measuredNs = trace.argumentCostNs;
    else if (role == CallRole::Enqueue)
        measuredNs = trace.enqueueCostNs;
    if (measuredNs > trace.quickClockReadNs)
        return {trace.quickClockReadNs, measuredNs - trace.quickClockReadNs};
    if (role == CallRole::SetArgument)
        return {trace.quickClockReadNs, trace.quickClockReadNs + policy::kRecordNs / 2};
    return {trace.clockReadNs, trace.clockReadNs + policy::kRecordNs + (call.site != 0 ? policy::kStackNs : 0)};
}

int64_t untracedNsOf(const Trace& trace, const Call& call)
{
    int64_t tracingNs = trace.clockReadNs;
    if (const ProfilingCost* cost = call.hasCommand ? profilingCostOf(trace, trace.commands[call.command()]) : nullptr)
        tracingNs += std::max<int64_t>(cost->enqueueNs, 0);
    return std::max<int64_t>(0, call.durationNs() - tracingNs);
}

/// On a GPU, timing makes each kernel seem a few microseconds longer.
int64_t stretchOf(const Trace& trace, const Command& command)
{
    const ProfilingCost* cost = profilingCostOf(trace, command);
    if (!cost || !command.isMeasuredWork())
        return 0;
    // A negative gap means that tiny commands follow each other faster than one of them is measured to run.
    return std::clamp<int64_t>(-cost->bareGapNs, 0, scaled(command.runNs(), policy::kMostShare));
}

} // namespace gapline
