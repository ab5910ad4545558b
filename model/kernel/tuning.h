#pragma once

// What tuning a captured launch has found.

#include "model/base/gain.h"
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
    std::vector<SizeCount> sizes;              ///< Of the run's launches of the same code, the most frequent first.
    uint64_t otherLaunches = 0;                ///< Of this name but of other code.
    std::vector<std::string> varyingArguments; ///< The values that were not the same in all of the run's launches.
};

/// What a recording of the whole program has shown of the tuned kernel.
struct KernelInRun {
    int64_t launches = 0;
    int64_t ns = 0;
    int64_t allKernelsNs = 0;
    int64_t runNs = 0;
};

/// How a replay's output compares with the captured kernel's, from the best to the worst.
enum class Match : uint8_t {
    Identical,
    WithinTolerance,
    Reordered, ///< The same values in another order, from a kernel whose order is not fixed.
    Unchecked, ///< No difference was found, but one could have been missed.
    Differs,
};

/// What an output is checked on.
enum class CheckInput : uint8_t { Captured, Scrambled, OtherFloats, OtherFloatsInMemory, WiderFloats, OtherIntegers };

constexpr const char* describeInput(CheckInput input)
{
    return std::array{"as captured",
                      "with the memory that the kernel does not read scrambled",
                      "with other values in its floats",
                      "with other values in the floats of its memory",
                      "with larger, zero and negative floats",
                      "with other integers in its memory"}[static_cast<size_t>(input)];
}

/// A double's tolerance, as a share of a float's.
inline constexpr double kDoubleToleranceScale = 1e-8;

/// How far an output is off, on the first input on which it is worst.
struct OutputError {
    int64_t differingCount = 0; ///< If any values are wrong, only those count.
    double largestShare = 0;    ///< Of the larger of the two values, and at most 1.
    CheckInput input = CheckInput::Captured;
};

/// What runs in turns with a baseline have shown.
struct PairedTiming {
    Speed speed = Speed::Inconclusive;
    Gain gain;
    int64_t pairs = 0;
    std::string remarks; ///< Why it is inconclusive, and whether the machine was busy.
};

/// The launch in work-groups of one size.
struct GroupTrial {
    WorkSize group;
    int64_t ns = 0; ///< The lower quartile of its runs. 0 if it failed.
    Match match = Match::Differs;
    std::string problem; ///< How it failed, where its output differs, or why that is unchecked.
    OutputError error;
    std::optional<PairedTiming> timing; ///< Against the baseline, if it was in the final.

    bool hasFailed() const { return ns == 0; }
    bool hasSameOutput() const { return match < Match::Unchecked; }
    /// It failed, or its output is known to be wrong.
    bool isRefuted() const { return match == Match::Differs; }
};

struct Tuning {
    /// Why the present size stays, whatever the times of others.
    enum class Obstacle : uint8_t { None, NotAsked, SizeIsRequired, OutputDiffers, OutputVaries };

    LaunchSummary launch;
    std::string device;                     ///< Of the replay.
    double tolerance = 0;                   ///< Of a float, as a share of its value.
    std::vector<CheckInput> inputs;         ///< On which outputs were checked.
    std::optional<GroupTrial> original;     ///< The captured code, if all else here is about an edited source.
    std::optional<PairedTiming> editTiming; ///< Of the edited source against that, unless its output differs.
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

    // Of the baseline.
    LineProfile lines;
    LimitEvidence evidence;
    KernelLimit limit;

    bool isImproved() const { return best.group != baseline.group; }
    bool observesGroups() const { return !howObserved.empty(); }
};

} // namespace gapline
