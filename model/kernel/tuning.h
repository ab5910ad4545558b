#pragma once

// What tuning a captured launch has found.

#include "model/kernel/limit.h"
#include "model/kernel/rewrites.h"

namespace gapline {

/// What a report says of a captured launch.
struct LaunchSummary {
    std::string kernel;
    uint64_t number = 0; ///< Among the launches of kernels with this name, from 1.
    std::string device;
    WorkSize global;
    WorkSize group;
    std::vector<SizeCount> sizes;              ///< Of the run's launches of the same code, the most frequent first.
    uint64_t otherLaunches = 0;                ///< Of this name but of other code.
    std::vector<std::string> varyingArguments; ///< The values that were not the same in all of the run's launches.
};

/// What a recording of the whole program has shown of the tuned kernel.
struct KernelInRun {
    int64_t launches = 0;
    int64_t ns = 0;
    int64_t launchNs = 0; ///< Of the captured launch. Zero if it was not timed.
    int64_t allKernelsNs = 0;
    int64_t runNs = 0;
    std::string nextKernel; ///< The costliest of the others, if it is worth tuning too.
    int64_t nextKernelNs = 0;
};

struct Tuning {
    /// Why the present size stays, whatever the times of others.
    enum class Obstacle : uint8_t { None, NotAsked, SizeIsRequired, OutputDiffers, OutputVaries };

    LaunchSummary launch;
    std::string device;                      ///< Of the replay.
    double tolerance = 0;                    ///< Of a float, as a share of its value.
    std::vector<CheckInput> inputs;          ///< On which outputs were checked.
    std::optional<GroupTrial> original;      ///< The captured code, if all else here is about an edited source.
    std::optional<PairedTiming> editTiming;  ///< Of the edited source against that, unless its output differs.
    std::optional<RewrittenCode> editedCode; ///< What was built for an edit that came as files.
    bool mayEditOtherKernels = false;
    bool editsOtherBuilds = false; ///< The run builds an edited file again, with other options or macros.
    GroupTrial baseline;
    GroupTrial best; ///< The baseline, unless another is clearly faster with the same output.
    /// The size that came out of the final first. It is not the best if its gain is unclear or its output unchecked.
    std::optional<GroupTrial> leader;
    bool isLeaderClearlyFaster = false;
    std::vector<GroupTrial> candidates; ///< In the order of trying, from the baseline on.
    size_t untriedCount = 0;
    bool isCutShort = false; ///< By the time limit.
    Obstacle obstacle = Obstacle::None;
    /// How the kernel can tell its work-group size, such as "it uses get_local_id". Empty if it cannot.
    std::string howObserved;
    bool growsLocalArguments = false; ///< At the best size.

    std::optional<KernelInRun> inRun;
    RewriteResults rewrites; ///< All above is about the kernel without them.

    // Of the baseline.
    LineProfile lines;
    LimitEvidence evidence;
    KernelLimit limit;

    bool isImproved() const { return best.group != baseline.group; }
    bool observesGroups() const { return !howObserved.empty(); }
    bool bestFitsAllLaunches() const
    {
        return std::ranges::all_of(launch.sizes, [&](const SizeCount& size) { return fits(best.group, size.global); });
    }

    /// Keeps the floor from lying above any time that was measured with the same output.
    void holdFloorToMeasured();

    /// The rewritten kernel to recommend. Null if there is none, or if another work-group size alone is clearly faster
    /// for all launches.
    const RewrittenKernel* bestRewritten() const
    {
        const std::optional<RewrittenKernel>& fastest = rewrites.withHost ? rewrites.withHost : rewrites.kernelOnly;
        if (!fastest)
            return nullptr;
        const bool isSizeFaster = static_cast<double>(best.ns) * kClearGain < static_cast<double>(fastest->trial.ns);
        return isSizeFaster && bestFitsAllLaunches() ? nullptr : &*fastest;
    }
};

/// What became of an edit of the source.
struct EditOutcome {
    std::optional<Tuning> tuning; ///< Nothing if it did not build or run.
    std::string failure;          ///< How its run failed, as a clause.
    std::string buildLog;         ///< If it did not build.
    std::vector<BuildError> errors;
};

} // namespace gapline
