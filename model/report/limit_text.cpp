#include "model/report/limit_text.h"

#include "model/base/statistics.h"
#include "model/base/text.h"

#include <fmt/format.h>

namespace gapline {
namespace {

constexpr const char* kMemoryAdvice =
    "Move fewer bytes: use smaller types, fuse it with the kernel before or after it, and keep data that is used "
    "again in local memory. Let neighbouring work-items access neighbouring addresses.";
constexpr const char* kComputeAdvice =
    "Do less arithmetic: move invariant work out of loops, use float in place of double, and try native_ functions or "
    "-cl-fast-relaxed-math where accuracy allows.";
constexpr const char* kSplitAdvice =
    "Split the work into more work-items or smaller work-groups, or run several such launches as one.";

std::string describeTooFewGroups(const LimitEvidence& evidence)
{
    const LaunchShape& shape = evidence.shape;
    std::string text = fmt::format("It has too few work-groups: {}{} for {}", shape.groupItems == 0 ? "at most " : "",
                                   shape.groupCount(), formatCount(shape.computeUnits, "compute unit"));
    if (const std::optional<double> busy = evidence.unitsBusyShare())
        text += fmt::format(", of which {} are busy", formatPercent(*busy));
    return text + '.';
}

std::string describeTraffic(const LimitEvidence& evidence)
{
    constexpr double kClearlyAboveMemory = 1.1;
    const int64_t bytes = evidence.likelyBytes();
    const bool usesCaches = evidence.shareOfBandwidth(static_cast<double>(bytes)) > kClearlyAboveMemory;
    return fmt::format("It moves about {}, at {}; the device's memory was measured at {}{}.", formatBytes(bytes),
                       formatRate(bytes, evidence.ns), formatRate(evidence.limits->memoryRate, 1'000'000'000),
                       usesCaches ? ", and its caches are faster" : "");
}

std::string describeMovingOnce(const LimitEvidence& evidence)
{
    const double share = evidence.shareOfBandwidth(static_cast<double>(evidence.onceBytes()));
    return fmt::format("Moving each argument once would take {} of its time", formatPercent(std::min(1.0, share)));
}

const char* adviceOnOccupancy(const LimitEvidence& evidence)
{
    const Occupancy::Limiter limiter = evidence.occupancy.value_or(Occupancy()).limiter;
    if (limiter == Occupancy::Limiter::Registers || limiter == Occupancy::Limiter::LocalMemory)
        return "Let a work-item use fewer registers, or a work-group less local memory.";
    return kSplitAdvice;
}

} // namespace

LimitText explainLimit(const KernelLimit& limit, const LimitEvidence& evidence)
{
    using Why = KernelLimit::Reason;
    const std::string memory = formatPercent(limit.memoryShare);
    const std::string arithmetic = formatPercent(limit.arithmeticShare);
    const std::string both = fmt::format("memory ({}) nor arithmetic ({})", memory, arithmetic);
    switch (limit.reason) {
    case Why::ShorterThanLaunch:
        return {fmt::format("It runs for {}, and launching an empty kernel and waiting for it takes {}.",
                            formatDuration(evidence.ns), formatDuration(evidence.limits->launchNs)),
                "Give each launch more work, fuse it with its neighbours, and do not wait after each."};
    case Why::BandwidthBusy:
        return {fmt::format("It uses {} of the memory's bandwidth.", memory), kMemoryAdvice};
    case Why::ArithmeticBusy:
        return {fmt::format("It keeps the {} units {} busy, and uses {} of the memory's bandwidth.", limit.busiestUnit,
                            arithmetic, memory),
                kComputeAdvice};
    case Why::TooFewGroups:
        return {describeTooFewGroups(evidence), kSplitAdvice};
    case Why::SmallGroups:
        return {fmt::format("Work-groups of {} leave most lanes empty: larger ones take {}.", evidence.shape.groupItems,
                            formatDuration(*evidence.otherSizeNs)),
                "Use a larger work-group size."};
    case Why::FewAtWork:
        return {fmt::format("An experiment with more work-items saves {} of its time.",
                            formatPercent(evidence.problem->savedShare))};
    case Why::NearMemoryFloor:
        return {
            fmt::format("Only moving its data takes {} of its time.", formatPercent(*evidence.roofline->floorShare())),
            kMemoryAdvice};
    case Why::NearArithmeticFloor:
        return {fmt::format("Its operations take {} of its time at the device's best rate.",
                            formatPercent(*evidence.roofline->floorShare())),
                kComputeAdvice};
    case Why::CostlyAccesses:
    case Why::CostlyArithmetic:
        return {fmt::format("An experiment on its {} saves {} of its time.",
                            limit.reason == Why::CostlyAccesses ? "accesses" : "instructions",
                            formatPercent(evidence.problem->savedShare))};
    case Why::IdleUnits:
        return {fmt::format("Only {} of the compute units are busy, and neither {} is.",
                            formatPercent(*evidence.unitsBusyShare()), both),
                kSplitAdvice};
    case Why::Atomics:
        return {fmt::format("Neither {} is busy, and it uses {}.", both, evidence.atomicFunction),
                "Its work-items may contend for the same addresses. Combine their values within a work-group first, "
                "and use one atomic operation for the group."};
    case Why::LowOccupancy:
        return {fmt::format("Its occupancy of {} is too low to hide latency, so neither {} is busy.",
                            formatPercent(*evidence.reachedOccupancy()), both),
                adviceOnOccupancy(evidence)};
    case Why::MostlyWaits:
        return {fmt::format("Neither {} is busy, so its work-items mostly wait.", both),
                "Look for accesses that are not coalesced, atomics that contend, barriers and long chains of dependent "
                "operations."};
    case Why::MovesAtBandwidth:
        return {describeTraffic(evidence), kMemoryAdvice};
    case Why::BusyCores:
        return {fmt::format("The cores finish {:.1f} instructions in a cycle.", *evidence.instructionsInCycle()),
                kComputeAdvice};
    case Why::NoMemoryInLoops:
        return {describeMovingOnce(evidence) + ", and none of its loops accesses memory.", kComputeAdvice};
    case Why::OnlyBound:
        return {describeMovingOnce(evidence) +
                    ". That is only a bound: it may read some data many times, or not at all.",
                evidence.roofline
                    ? ""
                    : "To tell, edit a copy to do less arithmetic, or to read one address, and time it with --source."};
    case Why::LimitsUnknown:
        break;
    }
    return {"The device's limits could not be measured. That needs a machine that is not busy."};
}

const char* nameOf(KernelLimit::Kind kind)
{
    constexpr std::array kNames{"unknown", "memory", "compute", "occupancy", "launch"};
    return kNames.at(static_cast<size_t>(kind));
}

std::string labelOf(const KernelLimit& limit, const DeviceUse& use)
{
    constexpr std::array kLabels{"Memory bandwidth", "Bandwidth, if each argument moves once",
                                 "Arithmetic",       "Compute units busy",
                                 "Cores busy",       "Occupancy reached"};
    const char* label = kLabels.at(static_cast<size_t>(use.resource));
    if (use.resource == DeviceUse::Resource::Arithmetic)
        return fmt::format("{} ({})", label, limit.busiestUnit);
    return label;
}

std::string describeUse(const DeviceUse& use)
{
    constexpr std::array kCaveats{"", " (at least)", " (a bound)"};
    const std::string share = use.share > 1 ? "over 100%" : formatPercent(use.share);
    return share + kCaveats.at(static_cast<size_t>(use.accuracy));
}

} // namespace gapline
