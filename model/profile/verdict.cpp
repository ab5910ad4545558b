#include "model/profile/verdict.h"

#include "model/analysis/edge_times.h"
#include "model/analysis/free_gains.h"
#include "model/analysis/policy.h"

namespace gapline {
namespace {

Verdict::Bound boundOf(Resource resource)
{
    return static_cast<Verdict::Bound>(static_cast<uint8_t>(resource) + 1);
}

bool isDevice(Resource resource)
{
    return resource == Resource::Kernels || resource == Resource::Transfers;
}

void measureLoads(const Replay& replay, Verdict& verdict)
{
    const Evidence& evidence = replay.evidence();
    const Trace& trace = evidence.trace;
    verdict.loads.resize(evidence.devices.size());
    const auto [first, end] = replay.graph().nodesIn(verdict.range);
    for (const ReplayGraph::Node& node : std::span(replay.graph().nodes).subspan(first, end - first)) {
        if (node.kind != ReplayGraph::Node::Run)
            continue;
        const Command& command = trace.commands[node.item];
        addTo(verdict.loads[trace.deviceOf(command)].stretchNs[resourceOf(command)], stretchOf(trace, command));
    }
    const int64_t wholeNs = verdict.ledger.untracedNs();
    int64_t mostNs = 0;
    for (Index device = 0; device < evidence.devices.size(); ++device) {
        DeviceLoad& load = verdict.loads[device];
        const int64_t tracedNs = evidence.devices[device].busyIn(verdict.range);
        const int64_t stretchNs = load.stretchNs[Resource::Kernels] + load.stretchNs[Resource::Transfers];
        load.busyNs = std::clamp<int64_t>(tracedNs - stretchNs, 0, wholeNs);
        load.untimedNs = std::min(evidence.untimedIn(evidence.devices[device], verdict.range), wholeNs - load.busyNs);
        if (tracedNs > mostNs) {
            mostNs = tracedNs;
            verdict.busiest = device;
        }
    }
}

/// The time in a range after the last command of any device.
int64_t trailingNs(const Evidence& evidence, const TimeRange& range)
{
    int64_t lastEndNs = range.startNs;
    for (const DeviceActivity& activity : evidence.devices) {
        if (activity.busyIn(range) == 0)
            continue;
        const std::span<const Gap> gaps = activity.gapsIn({range.endNs - 1, range.endNs});
        const bool endsIdle = !gaps.empty() && gaps[0].isIdle;
        lastEndNs = std::max(lastEndNs, endsIdle ? gaps[0].startNs : std::min(activity.endNs, range.endNs));
    }
    return evidence.unpausedNs({lastEndNs, range.endNs});
}

ResourceTimes measureGains(const Replay& replay, const Verdict& verdict, std::span<const WaitVerdict> waits)
{
    ResourceTimes gainsNs;
    for (const TimeRange& range : replay.evidence().service.workingPartsOf(verdict.range)) {
        const ResourceTimes ownNs = gainsIfFree(replay, range, waits);
        for (const Resource resource : kResources)
            addTo(gainsNs[resource], ownNs[resource]);
        addTo(gainsNs[Resource::Host], trailingNs(replay.evidence(), range));
    }
    const int64_t wholeNs = verdict.ledger.untracedNs();
    const int64_t idleNs = wholeNs - verdict.loads[verdict.busiest].busyNs;
    for (const Resource resource : kResources)
        gainsNs[resource] = std::min(gainsNs[resource], isDevice(resource) ? wholeNs : idleNs);
    return gainsNs;
}

/// What the busiest device mostly does: on the critical path, if that holds most of its work.
Resource mainWorkOf(const Evidence& evidence, const Verdict& verdict)
{
    int64_t kernelNs = verdict.ledger.nsOf(Resource::Kernels);
    int64_t transferNs = verdict.ledger.nsOf(Resource::Transfers);
    if (!policy::isMost(kernelNs + transferNs, verdict.loads[verdict.busiest].busyNs)) {
        kernelNs = evidence.devices[verdict.busiest].kernelNs;
        transferNs = evidence.devices[verdict.busiest].transferNs;
    }
    return kernelNs >= transferNs ? Resource::Kernels : Resource::Transfers;
}

/// Whether the untimed time could belong to another resource, and put that first.
bool couldUntimedDecide(const Verdict& verdict, const ResourceTimes& gainsNs, Resource best)
{
    // So little can only decide between two that are nearly tied.
    if (ratio(verdict.untimedNs(), verdict.ledger.untracedNs()) < policy::kLocalEditShare)
        return false;
    return std::ranges::any_of(kResources, [&](Resource other) {
        return other != best && gainsNs[other] + verdict.untimedNs() > gainsNs[best];
    });
}

/// Whether the host would no longer be the limit if tracing cost as much as it can.
bool couldTracingDecide(const Verdict& verdict, const ResourceTimes& gainsNs)
{
    const bool isHostWithinError =
        gainsNs[Resource::Host] < scaled(verdict.ledger.tracingNs, policy::kTracingErrorFactor);
    return isHostWithinError && policy::isSome(verdict.loads[verdict.busiest].busyNs, verdict.ledger.untracedNs());
}

void judgeByReplay(const Replay& replay, std::span<const WaitVerdict> waits, Verdict& verdict)
{
    const Evidence& evidence = replay.evidence();
    const ResourceTimes gainsNs = verdict.gainsNs.emplace(measureGains(replay, verdict, waits));
    const auto rankOf = [&](Resource resource) { return std::pair(gainsNs[resource], verdict.ledger.nsOf(resource)); };
    const Resource best = std::ranges::max(kResources, {}, rankOf);
    const int64_t busyNs = evidence.devices[verdict.busiest].busyIn(verdict.range);
    verdict.basis = Verdict::Replayed;
    if (ratio(busyNs, verdict.ledger.tracedNs()) > policy::kSaturatedShare) {
        verdict.bound = boundOf(mainWorkOf(evidence, verdict));
    } else if (!isDevice(best) && evidence.trace.calls.empty()) {
        verdict.basis = Verdict::NoHostCalls;
        verdict.gainsNs.reset();
    } else if (couldUntimedDecide(verdict, gainsNs, best)) {
        verdict.basis = Verdict::UntimedCouldDecide;
        verdict.gainsNs.reset();
    } else if (best == Resource::Host && couldTracingDecide(verdict, gainsNs)) {
        verdict.basis = Verdict::TracingCouldDecide;
    } else {
        verdict.bound = boundOf(best);
    }
}

} // namespace

int64_t Verdict::untimedNs() const
{
    int64_t ns = ledger.nsOf(PathCause::Untimed);
    for (const DeviceLoad& load : loads)
        ns = std::max(ns, load.untimedNs);
    return ns;
}

const char* keyOf(Verdict::Bound bound)
{
    return bound == Verdict::Unknown ? "unknown" : keyOf(kResources[bound - 1U]);
}

Verdict judgeRange(const Replay& replay, const RunLedger& ledger, const TimeRange& range,
                   std::span<const WaitVerdict> waits)
{
    const Evidence& evidence = replay.evidence();
    Verdict verdict{range, ledger.within(range)};
    measureLoads(replay, verdict);
    if (evidence.work.isEmpty())
        return verdict;
    const int64_t wholeNs = verdict.ledger.untracedNs();
    if (verdict.busiest == kNoIndex && verdict.untimedNs() > 0) {
        verdict.basis = Verdict::NoTimedCommandInRange;
    } else if (verdict.busiest == kNoIndex) {
        verdict.basis = Verdict::NoCommandInRange;
        const bool onlyWaits = wholeNs == 0 && verdict.ledger.waitingNs > 0;
        if (!evidence.trace.calls.empty() && !onlyWaits) {
            verdict.bound = Verdict::Host;
            verdict.gainsNs.emplace()[Resource::Host] = wholeNs;
        }
    } else if (evidence.lacksTimes()) {
        verdict.basis = Verdict::TooFewTimed;
        if (policy::isMost(verdict.loads[verdict.busiest].busyNs, wholeNs))
            verdict.bound = boundOf(mainWorkOf(evidence, verdict));
    } else {
        judgeByReplay(replay, waits, verdict);
    }
    return verdict;
}

} // namespace gapline
