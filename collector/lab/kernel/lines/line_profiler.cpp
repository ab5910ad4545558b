#include "collector/lab/kernel/lines/line_profiler.h"

#include "collector/lab/kernel/lines/memory_floor.h"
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
        if (!profile.isEstimated && run.output.match == Match::Differs && runner.repeatsItsOutput())
            throw Error("with counters in it, the kernel has another output: {}. It may have a race, or the driver may "
                        "compile one of the two wrongly",
                        run.output.problem);
        profile.isOutputChecked = !profile.isEstimated && run.output.match < Match::Unchecked;
        return counting.read(run.result);
    } catch (const HelperError& error) {
        throw Error("with counters in it, the kernel {}", error.what());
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
    if (touchedBytes == 0)
        return std::nullopt;
    return timeMemoryFloor(kernel.launch.kernel, moved, touchedBytes, runner);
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
