#pragma once

// What tuning a captured launch has found.

#include "model/base/work_size.h"
#include "model/kernel/limit.h"

namespace gapline {

/// What a report says of a captured launch.
struct LaunchSummary {
    std::string kernel;
    uint64_t number = 0; ///< Among the launches of kernels with this name, from 1.
    std::string device;
    WorkSize global;
    WorkSize group;
    std::vector<SizeCount> sizes; ///< Of the run's launches of the same code, the most frequent first.
    uint64_t otherLaunches = 0;   ///< Of this name but of other code.
};

/// How a replay's output compares with the captured one, from the best to the worst.
enum class Match : uint8_t { Identical, WithinTolerance, Differs };

/// A double's tolerance, as a share of a float's.
inline constexpr double kDoubleToleranceScale = 1e-8;

/// The launch in work-groups of one size.
struct GroupTrial {
    WorkSize group;
    int64_t ns = 0; ///< The lower quartile of its runs. 0 if it failed.
    Match match = Match::Differs;
    std::string problem; ///< How it failed, or where its output differs.

    bool hasFailed() const { return ns == 0; }
    bool hasSameOutput() const { return match != Match::Differs; }
};

struct Tuning {
    /// Why the present size stays, whatever the times of others.
    enum class Obstacle : uint8_t { None, SizeIsRequired, OutputDiffers, OutputVaries, NoOutput };

    LaunchSummary launch;
    std::string device;                 ///< Of the replay.
    double tolerance = 0;               ///< Of a float, as a share of its value.
    std::optional<GroupTrial> original; ///< The captured code, if all else here is about an edited source.
    GroupTrial baseline;
    GroupTrial best;                    ///< The baseline, unless another is clearly faster with the same output.
    std::vector<GroupTrial> candidates; ///< In the order of trying, from the baseline on.
    size_t untriedCount = 0;
    bool isCutShort = false; ///< By the time limit.
    Obstacle obstacle = Obstacle::None;
    /// How the kernel can tell its work-group size, such as "it uses get_local_id". Empty if it cannot.
    std::string howObserved;
    bool growsLocalArguments = false; ///< At the best size.

    // Of the baseline.
    LimitEvidence evidence;
    KernelLimit limit;

    bool isImproved() const { return best.group != baseline.group; }
    bool observesGroups() const { return !howObserved.empty(); }
};

} // namespace gapline
