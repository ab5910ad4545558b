#include "model/kernel/limit.h"

#include "model/base/statistics.h"

namespace gapline {
namespace {

using Reason = KernelLimit::Reason;

/// A unit that is this busy is the limit: real kernels seldom get much further.
constexpr double kBusyShare = 0.55;
constexpr double kIdleShare = 0.25;
constexpr double kLeastBusyUnitsShare = 0.5;
/// Work-groups of up to this many items are at fault if others are that many times as fast.
constexpr int64_t kSmallGroupItems = 8;
constexpr int64_t kSmallGroupSlowdown = 2;
/// A core that waits for memory finishes far fewer.
constexpr double kBusyInstructionsInCycle = 1.5;
/// Without a loop over memory, a work-item can hardly miss the cache more often.
constexpr double kMostMissesOfItem = 4;
/// A GPU with fewer work-items for each compute unit waits for latency, whatever its kernel does.
constexpr int64_t kItemsToFillUnit = 512;

std::optional<double> shareInPercent(const LimitEvidence& evidence, std::string_view counter)
{
    const std::optional<double> percent = evidence.counter(counter);
    if (!percent)
        return std::nullopt;
    return *percent / 100;
}

/// Of the memory's bandwidth, if each miss went that far.
std::optional<double> shareOfMisses(const LimitEvidence& evidence)
{
    const std::optional<double> misses = evidence.counter("cache_misses");
    if (!misses || !evidence.limits)
        return std::nullopt;
    return evidence.shareOfBandwidth(*misses * kCacheLineBytes);
}

void addMemoryUses(const LimitEvidence& evidence, KernelLimit& limit)
{
    const std::optional<double> missesShare = shareOfMisses(evidence);
    if (const std::optional<double> share = shareInPercent(evidence, "dram_bandwidth_percent")) {
        limit.memoryShare = *share;
        limit.uses.push_back({DeviceUse::Resource::Bandwidth, *share});
    } else if (evidence.missesReachMemory && missesShare) {
        limit.memoryShare = *missesShare;
        limit.uses.push_back({DeviceUse::Resource::Bandwidth, *missesShare, DeviceUse::Accuracy::AtLeast});
    }
    if (evidence.limits) {
        const double share = evidence.shareOfBandwidth(static_cast<double>(evidence.onceBytes()));
        limit.uses.push_back({DeviceUse::Resource::BandwidthOnce, share, DeviceUse::Accuracy::Bound});
    }
}

void addComputeUses(const LimitEvidence& evidence, KernelLimit& limit)
{
    for (const auto& [counter, unit] : {std::pair("fp32_percent", "float"),
                                        {"fp64_percent", "double"},
                                        {"fp16_percent", "half"},
                                        {"integer_percent", "integer"}}) {
        const std::optional<double> share = shareInPercent(evidence, counter);
        if (share && (limit.busiestUnit.empty() || *share > limit.arithmeticShare)) {
            limit.arithmeticShare = *share;
            limit.busiestUnit = unit;
        }
    }
    if (!limit.busiestUnit.empty())
        limit.uses.push_back({DeviceUse::Resource::Arithmetic, limit.arithmeticShare});
    if (const std::optional<double> share = evidence.unitsBusyShare())
        limit.uses.push_back({DeviceUse::Resource::ComputeUnits, *share});
    if (const std::optional<double> cores = evidence.counter("busy_cores"))
        limit.uses.push_back(
            {DeviceUse::Resource::Cores, std::min(1.0, *cores / static_cast<double>(evidence.shape.computeUnits))});
    if (const std::optional<double> share = evidence.reachedOccupancy())
        limit.uses.push_back({DeviceUse::Resource::Occupancy, *share});
}

bool hasSmallGroups(const LimitEvidence& evidence)
{
    const bool isSmall = evidence.shape.groupItems > 0 && evidence.shape.groupItems <= kSmallGroupItems;
    return isSmall && evidence.otherSizeNs && evidence.ns > kSmallGroupSlowdown * *evidence.otherSizeNs;
}

Reason judgeByGpuCounters(const LimitEvidence& evidence, double unitsBusyShare)
{
    // A counter that stays at zero has not seen the kernel.
    const bool wasSeen = unitsBusyShare > 0;
    if (wasSeen && unitsBusyShare < kLeastBusyUnitsShare)
        return Reason::IdleUnits;
    // More warps would only contend more.
    if (!evidence.atomicFunction.empty())
        return Reason::Atomics;
    if (wasSeen && evidence.reachedOccupancy().value_or(1) < kIdleShare)
        return Reason::LowOccupancy;
    return Reason::MostlyWaits;
}

Reason judgeByBounds(const LimitEvidence& evidence)
{
    if (!evidence.limits)
        return Reason::LimitsUnknown;
    const bool isFloorMeasured = evidence.roofline && evidence.roofline->memoryShare;
    if (!isFloorMeasured && evidence.shareOfBandwidth(static_cast<double>(evidence.likelyBytes())) >= kBusyShare)
        return Reason::MovesAtBandwidth;

    const bool missesSeldom = shareOfMisses(evidence).value_or(0) < kIdleShare;
    if (missesSeldom && evidence.instructionsInCycle().value_or(0) >= kBusyInstructionsInCycle)
        return Reason::BusyCores;

    const LaunchShape& shape = evidence.shape;
    const double mostBytes = std::max(static_cast<double>(evidence.onceBytes()),
                                      static_cast<double>(shape.items) * kMostMissesOfItem * kCacheLineBytes);
    const bool isTooSlowForItsData = evidence.shareOfBandwidth(mostBytes) < kIdleShare;
    const bool fillsDevice = evidence.isCpu || shape.items >= kItemsToFillUnit * shape.computeUnits;
    const bool onlyComputes = !evidence.mayUseMemoryInLoops && evidence.atomicFunction.empty();
    if (isTooSlowForItsData && fillsDevice && onlyComputes)
        return Reason::NoMemoryInLoops;
    return Reason::OnlyBound;
}

std::optional<Reason> judgeByLines(const LimitEvidence& evidence)
{
    if (evidence.roofline && evidence.roofline->floorShare() >= kBusyShare)
        return evidence.roofline->isBoundByMemory() ? Reason::NearMemoryFloor : Reason::NearArithmeticFloor;
    if (!evidence.problem || evidence.problem->savedShare < kIdleShare)
        return std::nullopt;
    switch (kindOf(evidence.problem->symptom.removal).value_or(ProblemKind::GlobalInLoop)) {
    case ProblemKind::TooFewItems:
        return Reason::FewAtWork;
    case ProblemKind::TooManyItems:
        return std::nullopt;
    case ProblemKind::Uncoalesced:
    case ProblemKind::BankConflict:
    case ProblemKind::AtomicContention:
    case ProblemKind::GlobalInLoop:
        return Reason::CostlyAccesses;
    case ProblemKind::PrivateArray:
        // A CPU has such an array in its first cache.
        return evidence.isCpu ? Reason::CostlyArithmetic : Reason::CostlyAccesses;
    default:
        return Reason::CostlyArithmetic;
    }
}

Reason findReason(const LimitEvidence& evidence, const KernelLimit& limit)
{
    if (evidence.limits && evidence.ns < evidence.limits->launchNs)
        return Reason::ShorterThanLaunch;
    if (limit.memoryShare >= std::max(kBusyShare, limit.arithmeticShare))
        return Reason::BandwidthBusy;
    // A warp counts as busy however few of its lanes are.
    if (limit.arithmeticShare >= kBusyShare && !hasSmallGroups(evidence))
        return Reason::ArithmeticBusy;
    if (hasTooFewGroups(evidence.shape))
        return Reason::TooFewGroups;
    if (hasSmallGroups(evidence))
        return Reason::SmallGroups;
    if (const std::optional<Reason> reason = judgeByLines(evidence))
        return *reason;
    if (const std::optional<double> share = evidence.unitsBusyShare())
        return judgeByGpuCounters(evidence, *share);
    return judgeByBounds(evidence);
}

} // namespace

std::optional<double> LimitEvidence::counter(std::string_view name) const
{
    const auto found = std::ranges::find(counters, name, &Counter::name);
    if (found == counters.end())
        return std::nullopt;
    return found->value;
}

std::optional<double> LimitEvidence::unitsBusyShare() const
{
    return shareInPercent(*this, "sm_busy_percent");
}

std::optional<double> LimitEvidence::reachedOccupancy() const
{
    return shareInPercent(*this, "occupancy_percent");
}

std::optional<double> LimitEvidence::instructionsInCycle() const
{
    const double cycles = counter("cycles").value_or(0);
    if (cycles <= 0)
        return std::nullopt;
    return counter("instructions").value_or(0) / cycles;
}

int64_t LimitEvidence::onceBytes() const
{
    int64_t bytes = changedBytes;
    for (const int64_t block : blockBytes)
        addTo(bytes, block);
    return bytes;
}

int64_t LimitEvidence::likelyBytes() const
{
    int64_t bytes = changedBytes;
    for (const int64_t block : blockBytes)
        addTo(bytes, std::min(block, changedBytes));
    return bytes;
}

double LimitEvidence::shareOfBandwidth(double bytes) const
{
    return bytes * 1e9 / static_cast<double>(ns) / static_cast<double>(limits->memoryRate);
}

KernelLimit::Kind KernelLimit::kind() const
{
    switch (reason) {
    case Reason::ShorterThanLaunch:
        return Kind::Launch;
    case Reason::BandwidthBusy:
    case Reason::NearMemoryFloor:
    case Reason::CostlyAccesses:
    case Reason::MovesAtBandwidth:
        return Kind::Memory;
    case Reason::ArithmeticBusy:
    case Reason::NearArithmeticFloor:
    case Reason::CostlyArithmetic:
    case Reason::BusyCores:
    case Reason::NoMemoryInLoops:
        return Kind::Compute;
    case Reason::TooFewGroups:
    case Reason::FewAtWork:
    case Reason::SmallGroups:
    case Reason::IdleUnits:
    case Reason::LowOccupancy:
        return Kind::Occupancy;
    default:
        return Kind::Unknown;
    }
}

KernelLimit judgeLimit(const LimitEvidence& evidence)
{
    KernelLimit limit;
    addMemoryUses(evidence, limit);
    addComputeUses(evidence, limit);
    limit.reason = findReason(evidence, limit);
    return limit;
}

} // namespace gapline
