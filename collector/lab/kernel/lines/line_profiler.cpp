#include "collector/lab/kernel/lines/line_profiler.h"

#include "collector/lab/kernel/lines/pricing.h"
#include "model/base/statistics.h"

#include <bit>

namespace gapline {
namespace {

/// Counting makes a launch up to about so much longer.
constexpr int64_t kCountingSlowdown = 12;
/// Of the time for the lines.
constexpr double kCountingShare = 0.5;
constexpr int64_t kLeastCountingNs = 2'000'000'000;
/// Counts are the least that is worth having, so their build may outlast a short limit.
constexpr int64_t kLeastCountingPatienceNs = 30'000'000'000;
constexpr int64_t kMostStreamedBytes = int64_t{1} << 29;
constexpr int kStreamRounds = 3;

uint64_t groupsForOneIn(const VariantRunner& runner)
{
    const int64_t allowedNs = std::max(scaled(runner.leftNs(), kCountingShare), kLeastCountingNs);
    return std::bit_ceil(static_cast<uint64_t>(kCountingSlowdown * runner.kernelNs() / allowedNs + 1));
}

/// Throws Error.
KernelCounts countKernel(const CountedKernel& kernel, VariantRunner& runner, uint64_t groupsForOne,
                         LineProfile& profile)
{
    const Counting counting(kernel.code, kernel.regions, kernel.accesses, kernel.launch, kernel.model,
                            {.takesSamples = true, .watched = valuesToWatch(kernel), .groupsForOne = groupsForOne});
    VariantWriter writer(kernel.code, kernel.launch, kernel.group);
    counting.instrument(writer);
    profile.isEstimated = groupsForOne > 1;
    try {
        const VariantRunner::CheckedRun run =
            runner.runChecked(counting.finish(writer), kernel.group, !profile.isEstimated,
                              std::max(runner.limit().leftNs(1), kLeastCountingPatienceNs));
        if (!profile.isEstimated && run.output.match == Match::Differs)
            throw Error(
                "with counters in it, the kernel has another output: {}. The driver may compile one of the two wrongly",
                run.output.problem);
        profile.isOutputChecked = !profile.isEstimated && run.output.match < Match::Unchecked;
        return counting.read(run.result);
    } catch (const HelperError& error) {
        throw Error("with counters in it, the kernel {}", error.what());
    }
}

/// A kernel that reads and writes as much, in as much memory, and does nothing else. So caches help it as they could
/// help the real one. Nothing if it does not run.
std::optional<int64_t> timeStream(const std::string& name, Footprint moved, int64_t touchedBytes, VariantRunner& runner)
{
    // A work-item of a CPU takes a whole cache line.
    const int64_t words = runner.replayer().kernel().isCpu ? 16 : 4;
    const int64_t itemBytes = 4 * words;
    constexpr int64_t kItemMultiple = 256;
    const double shrink = std::min(1.0, ratio(kMostStreamedBytes, touchedBytes));
    const auto itemsFor = [&](int64_t bytes) { return scaled(bytes, shrink) / itemBytes; };
    const auto items = static_cast<uint64_t>((itemsFor(touchedBytes) / kItemMultiple + 1) * kItemMultiple);
    const KernelVariant stream{
        .source =
            fmt::format("__kernel void {0}(__global uint{1}* data) {{ size_t i = get_global_id(0); uint{1} value = 2;"
                        "if (i < {2}) value = data[i] + 2; if (i >= {3} || value.x == 1) data[i] = value; }}",
                        name, words, itemsFor(moved.readBytes), items - itemsFor(moved.writtenBytes)),
        .global = {items},
        .extraBytes = items * itemBytes,
        .usesArguments = false};
    try {
        int64_t fastestNs = INT64_MAX;
        for (int round = 0; round < kStreamRounds; ++round)
            fastestNs = std::min(fastestNs, runner.time(stream, {}));
        return scaled(fastestNs, 1 / shrink);
    } catch (const HelperError&) {
        return std::nullopt;
    }
}

/// Returns the time that its memory needs, if that could be measured.
std::optional<int64_t> addRoofline(const CountedKernel& kernel, VariantRunner& runner, LineProfile& profile)
{
    Roofline& roofline = profile.roofline.emplace();
    for (const KernelLine& line : profile.lines)
        roofline.work.add(line.work);
    if (profile.isEstimated)
        return std::nullopt;
    Footprint moved;
    int64_t touchedBytes = 0;
    for (const auto& [block, footprint] : kernel.footprints()) {
        moved.readBytes += footprint.readBytes;
        moved.writtenBytes += footprint.writtenBytes;
        touchedBytes += std::max(footprint.readBytes, footprint.writtenBytes);
    }
    roofline.memoryBytes = moved.readBytes + moved.writtenBytes;
    runner.limit().report("Measuring the floor");
    if (touchedBytes == 0 || runner.leftNs() <= 0)
        return std::nullopt;
    return timeStream(kernel.launch.kernel, moved, touchedBytes, runner);
}

} // namespace

LineProfile profileLines(const KernelCode& code, const CapturedLaunch& launch, const WorkSize& group,
                         VariantRunner& runner)
{
    LineProfile profile;
    CountedKernel kernel(code, launch, runner.replayer().kernel(), group);
    runner.limit().report("Counting each line");
    const uint64_t groupsForOne =
        std::min<uint64_t>(groupsForOneIn(runner), std::max<int64_t>(kernel.shape.groupCount(), 1));
    try {
        kernel.setCounts(countKernel(kernel, runner, groupsForOne, profile));
    } catch (const Error& error) {
        return {.gap = error.what()};
    }
    profile.lines = kernel.countedLines();
    const std::optional<int64_t> streamNs = addRoofline(kernel, runner, profile);
    const auto placeFloor = [&] {
        if (streamNs)
            profile.roofline->memoryShare = ratio(*streamNs, runner.kernelNs());
    };
    placeFloor();
    priceLines(kernel, runner, groupsForOne, profile);
    // The kernel has been timed more often by now.
    placeFloor();
    return profile;
}

} // namespace gapline
