#pragma once

// What holds a launch back: the evidence, and the judgement of it.

#include "model/base/fields.h"
#include "model/kernel/device_limits.h"
#include "model/kernel/lines.h"
#include "model/kernel/occupancy.h"
#include "model/kernel/work_groups.h"

namespace gapline {

inline constexpr int64_t kCacheLineBytes = 64;

struct Counter {
    std::string name; ///< With its unit, as in the JSON.
    double value = 0;
    FIELDS(name, value)
};

/// All that is known of a replayed launch at its present work-group size.
struct LimitEvidence {
    LaunchShape shape;
    bool isCpu = false;
    int64_t ns = 0;
    std::optional<int64_t> otherSizeNs; ///< In work-groups of another number of items, if those are clearly faster.

    int64_t changedBytes = 0;        ///< As far as writes show, in whole cache lines.
    std::vector<int64_t> blockBytes; ///< Of each piece of memory that its arguments refer to.
    std::string atomicFunction;      ///< One that its source uses. Empty if there is none.
    bool mayUseMemoryInLoops = true;
    std::optional<Roofline> roofline;
    std::optional<KernelProblem> problem; ///< The costliest.

    KernelResources resources;
    std::optional<Occupancy> occupancy;
    std::optional<DeviceLimits> limits;
    std::vector<Counter> counters;
    std::string countersNote;       ///< Why some or all are missing.
    bool missesReachMemory = false; ///< The counter cache_misses is of the last cache.

    std::optional<double> counter(std::string_view name) const;
    /// Of the counters that are in percent, from 0 to 1.
    std::optional<double> unitsBusyShare() const;
    std::optional<double> reachedOccupancy() const;
    std::optional<double> instructionsInCycle() const;

    /// With each block read once, and the changed lines written once.
    int64_t onceBytes() const;
    /// A kernel may use a small part of a large input, so here an input counts only as far as the output suggests.
    int64_t likelyBytes() const;
    /// How much of the memory's bandwidth so many bytes in each launch take. The limits must be known.
    double shareOfBandwidth(double bytes) const;
};

/// How much a launch takes of something that the device has.
struct DeviceUse {
    enum class Resource : uint8_t { Bandwidth, BandwidthOnce, Arithmetic, ComputeUnits, Cores, Occupancy };
    enum class Accuracy : uint8_t { Measured, AtLeast, Bound };

    Resource resource = Resource::Bandwidth;
    double share = 0;
    Accuracy accuracy = Accuracy::Measured;
};

struct KernelLimit {
    enum class Kind : uint8_t { Unknown, Memory, Compute, Occupancy, Launch };
    enum class Reason : uint8_t {
        ShorterThanLaunch,
        BandwidthBusy,
        ArithmeticBusy,
        TooFewGroups,
        SmallGroups,
        // From the counts and experiments.
        NearMemoryFloor,
        NearArithmeticFloor,
        FewAtWork,
        CostlyAccesses,
        CostlyArithmetic,
        // From a GPU's counters, where neither memory nor arithmetic is busy.
        IdleUnits,
        Atomics,
        LowOccupancy,
        MostlyWaits,
        // Without those counters.
        LimitsUnknown,
        MovesAtBandwidth,
        BusyCores,
        NoMemoryInLoops,
        OnlyBound,
    };

    Reason reason = Reason::LimitsUnknown;
    std::vector<DeviceUse> uses;
    double memoryShare = 0; ///< Zero if no counter tells, as is the next.
    double arithmeticShare = 0;
    std::string busiestUnit; ///< Of arithmetic: "float", "double", "half" or "integer".

    Kind kind() const;
};

KernelLimit judgeLimit(const LimitEvidence& evidence);

} // namespace gapline
