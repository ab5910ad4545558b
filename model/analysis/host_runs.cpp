#include "model/analysis/host_runs.h"

#include "model/analysis/host_slices.h"
#include "model/base/statistics.h"

#include <map>

namespace gapline {
namespace {

/// The innermost of the user's, or else the outermost. Null for a sample without a stack.
const SampledFrame* mainFrameOf(const Trace& trace, const Sample& sample)
{
    const SampledPath* path = sample.path != kNoIndex ? &trace.samples.paths[sample.path] : nullptr;
    return path && !path->frames.empty() ? &trace.samples.frames[path->frames[path->own != kNoIndex ? path->own : 0]]
                                         : nullptr;
}

/// The call that a thread is in at a moment, or else the time between its calls.
TimeRange callOrBreakAt(const Evidence& evidence, Index thread, int64_t ns)
{
    TimeRange range;
    if (const std::span<const Index> before = evidence.threads.callsUntil(thread, ns); !before.empty())
        range.startNs = evidence.trace.calls[before.back()].endNs;
    const std::span<const Index> after = evidence.threads.callsFrom(thread, ns);
    if (after.empty())
        return range;
    const Call& next = evidence.trace.calls[after.front()];
    if (next.startNs <= ns)
        return {next.startNs, next.endNs};
    return {range.startNs, next.startNs};
}

} // namespace

HostRun runAround(const Trace& trace, Index thread, Index sample)
{
    const std::span<const Sample> samples = samplesIn(trace, thread, {});
    const auto joinsNext = [&](Index i) {
        const SampledFrame* frame = mainFrameOf(trace, samples[i]);
        const SampledFrame* next = mainFrameOf(trace, samples[i + 1]);
        return samples[i].isAsleep() == samples[i + 1].isAsleep() &&
               (frame == next ||
                (frame && next && frame->function == next->function && frame->module == next->module)) &&
               rangeOfSample(samples, i).endNs == rangeOfSample(samples, i + 1).startNs;
    };
    Index first = sample;
    while (first > 0 && joinsNext(first - 1))
        --first;
    HostRun run{.endSample = sample + 1, .typical = first};
    while (run.endSample < samples.size() && joinsNext(run.endSample - 1))
        ++run.endSample;
    run.range =
        TimeRange{rangeOfSample(samples, first).startNs, rangeOfSample(samples, run.endSample - 1).endNs}.within(
            {trace.startNs, trace.endNs});

    std::map<Index, int64_t> byPath;
    for (Index i = first; i < run.endSample; ++i) {
        run.times.add(samples[i]);
        addTo(byPath[samples[i].path], samples[i].weightNs());
        if (byPath[samples[i].path] > byPath[samples[run.typical].path])
            run.typical = i;
    }
    return run;
}

std::vector<TimeRange> sampledPartsOf(const Evidence& evidence, Index thread, const TimeRange& range,
                                      const TimeRange& view, int64_t leastBreakNs)
{
    TimeRange rest = range.within(
        {callOrBreakAt(evidence, thread, view.startNs).startNs, callOrBreakAt(evidence, thread, view.endNs).endNs});
    std::vector<TimeRange> parts;
    while (!rest.isEmpty()) {
        const std::span<const Sample> samples = samplesIn(evidence.trace, thread, rest);
        if (samples.empty())
            break;
        const TimeRange part = callOrBreakAt(evidence, thread, samples.front().timeNs).within(range);
        if (!parts.empty() && part.startNs - parts.back().endNs < leastBreakNs)
            parts.back().endNs = part.endNs;
        else
            parts.push_back(part);
        rest.startNs = std::max(part.endNs, samples.front().timeNs + 1);
    }
    return parts;
}

std::string describePlace(const Trace& trace, const Sample& sample)
{
    const SampledFrame* frame = mainFrameOf(trace, sample);
    if (!frame)
        return sample.isInKernel ? "in the operating system" : "no stack";
    return frame->file.empty() ? frame->function : frame->function + ": " + trace.sites[frame->site].shortPlace;
}

std::vector<Frame> stackOf(const Trace& trace, const Sample& sample)
{
    std::vector<Frame> stack;
    const SampledPath* path = sample.path != kNoIndex ? &trace.samples.paths[sample.path] : nullptr;
    for (size_t i = path ? path->frames.size() : 0; i-- > 0;) {
        if (const SampledFrame& frame = trace.samples.frames[path->frames[i]]; !frame.isTracers)
            stack.push_back({frame.module, frame.offset, frame.function != frame.module ? frame.function : "",
                             frame.file, frame.line, i == path->own, frame.kind});
    }
    return stack;
}

} // namespace gapline
