#include "model/analysis/host_moments.h"

#include "model/base/statistics.h"

namespace gapline {
namespace {

bool isHosts(Cause cause)
{
    return cause == Cause::HostCode || cause == Cause::HostApi || cause == Cause::Tracer;
}

int64_t idleForHostNs(const Evidence& evidence, const TimeRange& range)
{
    int64_t ns = 0;
    for (const DeviceActivity& activity : evidence.devices) {
        const CauseTimes times = range == TimeRange() ? activity.idleByCause : evidence.causes.sum(activity, range);
        for (const Cause cause : kCauses)
            addTo(ns, isHosts(cause) ? times[cause] : 0);
    }
    return ns;
}

bool isWaitedFor(const Evidence& evidence, Index thread, int64_t ns)
{
    const Trace& trace = evidence.trace;
    const TimeRange moment{ns, ns + 1};
    bool isAwaited = false;
    for (const DeviceActivity& activity : evidence.devices) {
        for (const Gap& gap : activity.gapsIn(moment)) {
            const Index call = gap.isIdle && gap.after != kNoIndex ? trace.commands[gap.after].call : kNoIndex;
            if (call == kNoIndex || trace.calls[call].thread != thread)
                continue;
            evidence.causes.walk(gap, moment, [&](const IdlePiece& piece) { isAwaited |= isHosts(piece.cause); });
        }
    }
    return isAwaited;
}

} // namespace

void HostTimes::add(const Sample& sample)
{
    addTo(runningNs, sample.runningNs);
    addTo(runnableNs, sample.runnableNs);
    addTo(sleepingNs, sample.sleepingNs);
    addTo(inSleepsNs, sample.isAsleep() ? sample.weightNs() : 0);
    ++sampleCount;
}

void HostTimes::add(std::span<const Sample> samples)
{
    for (const Sample& sample : samples)
        add(sample);
}

HostMoment::HostMoment(const Evidence& evidence, Index ofThread, const Sample& taken)
    : thread(ofThread), sample(&taken),
      deviceIdleNs(isWaitedFor(evidence, ofThread, taken.timeNs) ? taken.weightNs() : 0)
{
    evidence.threads.walk(thread, {taken.timeNs, taken.timeNs + 1}, [&](const ThreadState& found) { state = found; });
}

std::vector<HostLevel> HostMoment::levels(const Trace& trace) const
{
    const Samples& samples = trace.samples;
    const bool isInCall = state.kind == ThreadState::InCall;
    const Index near = isInCall || state.next == kNoIndex ? state.call : state.next;
    const Index nearSite = near != kNoIndex ? trace.calls[near].site : 0;
    const HostLevel entry = isInCall ? HostLevel{HostLevel::OpenCl, trace.nameOf(trace.calls[near]), {}, nearSite}
                                     : HostLevel{HostLevel::Tracer, "[Gapline's tracer]"};

    std::vector<HostLevel> all;
    bool hasEntered = false;
    const SampledPath* path = sample->path != kNoIndex ? &samples.paths[sample->path] : nullptr;
    for (Index i = 0; path && i < path->frames.size() && (isInCall || !hasEntered); ++i) {
        const SampledFrame& frame = samples.frames[path->frames[i]];
        const bool isOwn = !hasEntered && (i == path->own || (frame.isUsers && i < path->own));
        if (!frame.isTracers)
            all.push_back({isOwn ? HostLevel::Own : HostLevel::Library, frame.function, frame.module, frame.site,
                           path->frames[i]});
        else if (!std::exchange(hasEntered, true))
            all.push_back(entry);
    }
    if (!hasEntered && state.kind != ThreadState::OwnCode)
        all.push_back(entry);
    if (sample->isAsleep() || sample->isInKernel || all.empty()) {
        const char* name = sample->isAsleep() ? HostLevel::kAsleep : sample->isInKernel ? "[kernel]" : "[not sampled]";
        all.push_back({HostLevel::State, name, {}, nearSite});
    }
    return all;
}

size_t ownerOf(std::span<const HostLevel> levels)
{
    size_t owner = levels.size() - 1;
    for (size_t i = 0; i < levels.size(); ++i) {
        if (levels[i].kind != HostLevel::Library && levels[i].kind != HostLevel::State)
            owner = i;
    }
    return owner;
}

std::span<const Sample> samplesIn(const Trace& trace, Index thread, const TimeRange& range)
{
    if (trace.samples.isEmpty())
        return {};
    const std::vector<Sample>& all = trace.samples.byThread[thread];
    const auto first =
        std::partition_point(all.begin(), all.end(), [&](const Sample& s) { return s.timeNs < range.startNs; });
    return {first, std::partition_point(first, all.end(), [&](const Sample& s) { return s.timeNs < range.endNs; })};
}

HostTimes timesIn(const Trace& trace, Index thread, const TimeRange& range)
{
    HostTimes times;
    times.add(samplesIn(trace, thread, range));
    return times;
}

bool drivesDevice(const Evidence& evidence, Index thread)
{
    const Trace& trace = evidence.trace;
    const std::span<const Index> calls = evidence.threads.callsOf(thread);
    return std::any_of(calls.begin(), calls.end(), [&](Index i) {
        const Call& call = trace.calls[i];
        return trace.commands.empty() || call.hasCommand || call.blocks || trace.roleOf(call) == CallRole::Build;
    });
}

void forEachMoment(const Evidence& evidence, const TimeRange& range,
                   const std::function<void(const HostMoment&)>& visit)
{
    std::vector<HostMoment> moments;
    int64_t idleNs = 0;
    for (Index thread = 0; thread < evidence.trace.samples.byThread.size(); ++thread) {
        const bool drives = drivesDevice(evidence, thread);
        for (const Sample& sample : samplesIn(evidence.trace, thread, range)) {
            if (drives || !sample.isAsleep())
                addTo(idleNs, moments.emplace_back(evidence, thread, sample).deviceIdleNs);
        }
    }
    // Where cores are scarce, the sampler gets one more often while a CPU device is idle.
    const double share = idleNs > 0 ? std::min(1.0, ratio(idleForHostNs(evidence, range), idleNs)) : 0;
    for (HostMoment& moment : moments) {
        moment.deviceIdleNs = scaled(moment.deviceIdleNs, share);
        visit(moment);
    }
}

} // namespace gapline
