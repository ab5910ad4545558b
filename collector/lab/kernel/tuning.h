#pragma once

// What tuning a captured launch has found.

#include "collector/lab/kernel/replay_messages.h"
#include "model/kernel/device_limits.h"
#include "model/kernel/occupancy.h"

namespace gapline {

/// The launch in work-groups of one size.
struct GroupTrial {
    WorkSize group;
    int64_t ns = 0; ///< The lower quartile of its runs. 0 if it failed.
    Match match = Match::Differs;
    std::string problem; ///< How it failed, or where its output differs.

    bool hasSameOutput() const { return match != Match::Differs; }
};

/// How much a launch takes of something that the device has.
struct DeviceUse {
    std::string name;
    double share = 0;
    std::string caveat; ///< Empty if it was measured.
};

struct KernelLimit {
    std::string name = "unknown"; ///< Or "memory", "compute", "occupancy" or "launch".
    std::string evidence;
    std::string advice;
    std::vector<DeviceUse> uses;
};

struct Tuning {
    CapturedLaunch launch; ///< With the edited source, if there is one.
    ReplayedKernel kernel;
    double tolerance = 0;
    bool replayMatches = false;
    std::optional<GroupTrial> original; ///< The captured code, if all else here is about an edited source.
    GroupTrial baseline;
    GroupTrial best;                    ///< The baseline, unless another is clearly faster with the same output.
    std::vector<GroupTrial> candidates; ///< In the order of trying, from the baseline on.
    size_t untriedCount = 0;
    bool isCutShort = false;        ///< By the time limit.
    std::string whyKept;            ///< Why the baseline stays whatever the others' times. Mostly empty.
    std::vector<SizeCount> fitting; ///< The run's global sizes that the best group divides.
    std::vector<SizeCount> unfitting;
    std::string condition; ///< What the best is only safe if. Empty if it is safe.

    // Of the baseline.
    KernelResources resources;
    std::optional<Occupancy> occupancy;
    uint64_t changedBytes = 0;
    std::optional<DeviceLimits> limits;
    std::vector<Counter> counters;
    std::string countersNote;
    KernelLimit limit;

    bool isImproved() const { return best.group != baseline.group; }
};

inline bool fits(const WorkSize& group, const WorkSize& global)
{
    return group.empty() ||
           std::ranges::equal(global, group, [](uint64_t all, uint64_t side) { return all % side == 0; });
}

} // namespace gapline
