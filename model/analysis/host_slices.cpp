#include "model/analysis/host_slices.h"

namespace gapline {

TimeRange rangeOfSample(std::span<const Sample> samples, size_t index)
{
    // Two samples that are near enough to touch divide the time between them by their weights.
    const auto reachOf = [&](const Sample& from, const Sample& to) {
        const int64_t apartNs = std::abs(to.timeNs - from.timeNs);
        const int64_t bothNs = from.weightNs() + to.weightNs();
        if (apartNs > bothNs)
            return from.weightNs() / 2;
        const bool isForward = &from < &to;
        const auto forwardNs = static_cast<int64_t>(static_cast<double>(apartNs) *
                                                    static_cast<double>((isForward ? from : to).weightNs()) /
                                                    static_cast<double>(std::max<int64_t>(bothNs, 1)));
        return isForward ? forwardNs : apartNs - forwardNs;
    };
    const Sample& sample = samples[index];
    return {sample.timeNs - (index > 0 ? reachOf(sample, samples[index - 1]) : sample.weightNs() / 2),
            sample.timeNs + (index + 1 < samples.size() ? reachOf(sample, samples[index + 1]) : sample.weightNs() / 2)};
}

std::vector<HostSlice> sliceStacks(const Evidence& evidence, Index thread)
{
    const Trace& trace = evidence.trace;
    const std::span<const Sample> samples = samplesIn(trace, thread, {});
    std::vector<HostSlice> slices;
    std::vector<size_t> open; // By depth.
    for (Index i = 0; i < samples.size(); ++i) {
        const TimeRange range = rangeOfSample(samples, i).within({trace.startNs, trace.endNs});
        if (range.isEmpty())
            continue;
        const std::vector<HostLevel> levels = HostMoment(evidence, thread, samples[i]).levels(trace);
        size_t depth = 0;
        for (; depth < std::min(open.size(), levels.size()); ++depth) {
            HostSlice& slice = slices[open[depth]];
            if (slice.range.endNs != range.startNs || slice.level.name != levels[depth].name ||
                slice.level.module != levels[depth].module)
                break;
            slice.range.endNs = range.endNs;
        }
        for (open.resize(depth); depth < levels.size(); ++depth) {
            open.push_back(slices.size());
            slices.push_back({range, levels[depth], static_cast<uint32_t>(depth)});
        }
    }
    return slices;
}

} // namespace gapline
