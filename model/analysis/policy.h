#pragma once

// Every number that decides an answer of the analysis, with its reason. No other file of model/analysis,
// model/findings or model/profile may hold one. A name in brackets is the pinned answer that shows its lesson.

#include "model/base/host_silence.h"
#include "model/base/statistics.h"

namespace gapline::policy {

// Everyday measures. Where a judgement needs no number of its own, it uses one of these.

/// Less than this changes no figure that a reader sees.
inline constexpr double kNegligibleShare = 0.01;
/// Less than this is within the error of an estimate.
inline constexpr double kMinorShare = 0.05;
/// Less than this is not worth naming beside the rest.
inline constexpr double kLittleShare = 0.1;
/// From here on a part cannot be put down to chance.
inline constexpr double kSomeShare = 0.25;
/// More than this outweighs all the rest together.
inline constexpr double kMostShare = 0.5;
/// All, but for what noise and sampling take away.
inline constexpr double kNearlyAllShare = 0.8;
/// A device that is this busy is the limit, whatever a replay says. Beyond it lie only the outliers of a series.
inline constexpr double kSaturatedShare = 0.9;
/// Load and clock changes do not make two times differ by this much.
inline constexpr int64_t kClearFactor = 2;
/// Times that differ by this much have different causes [one-outlier].
inline constexpr int64_t kFarFactor = 10;
/// The fewest values whose median can ignore an outlier.
inline constexpr int64_t kFewestSamples = 3;
/// Set-up code also repeats itself a few times. More often than that is a loop [few-long-gaps].
inline constexpr int64_t kLeastRepeats = 5;
/// Enough to tell a share or a trend from chance.
inline constexpr int64_t kManyRepeats = 10;
/// A search for a related call gives up after so many steps, which keeps the analysis linear.
inline constexpr int64_t kLongestSearch = 1000;

// What is worth reporting. findings/significance.cpp gives each kind of change its limits from these.

/// Nobody changes a program for less.
inline constexpr int64_t kLeastCostNs = 1'000'000;
/// An edit of one line pays from this share of the work on. Two runs seldom agree more closely.
inline constexpr double kLocalEditShare = 0.03;
/// A cost with no sure fix is named from this share on, so that a report has at most a few [h100-cg].
inline constexpr double kLargeShare = 0.2;
/// A smaller gain does not pay for a redesign, or for a fix in a loop that is little of its run [long-start-up].
inline constexpr int64_t kNoticeableNs = 10'000'000;
/// A thread can lose its core for a few time slices, so a shorter single gap says nothing of the program.
inline constexpr int64_t kLongGapNs = 20'000'000;
/// Drivers take up to this long for a build that their own cache holds.
inline constexpr int64_t kSlowBuildNs = 250'000'000;
/// A cost that is paid once is a problem when the user waits for it [binary-query].
inline constexpr int64_t kSlowStartNs = 1'000'000'000;

// The order of findings.

/// A fix whose saving is not known seldom takes away all of its cost [h100-cg].
inline constexpr double kUnpricedWeight = 0.5;
/// Users lengthen loops, so what is paid once weighs less [long-start-up].
inline constexpr double kPaidOnceWeight = 0.5;
/// Of two fixes for the same time, the harder one has to gain clearly more than the edit of a line.
inline constexpr double kHarderFixWeight = 0.8;
/// The cost of tracing is an estimate. On a GPU it has been seen to be too low by this factor.
inline constexpr double kTracingErrorFactor = 1.5;

// The parts of a run.

/// A reader cannot compare more loops than this.
inline constexpr size_t kMostLoops = 8;
/// A shorter loop is a step of the set-up [h100-nw].
inline constexpr double kLeastLoopShare = 0.02;
/// The commands of one loop differ in count by this much, through its first and last rounds.
inline constexpr double kCountTolerance = 0.02;
/// Where the mean round is this much longer than the median, a few rounds hold the time.
inline constexpr int64_t kUnevenFactor = 3;

// What drivers and threads take.

/// Between two commands, on a device that was never seen to run two in a row. That is so on NVIDIA and PoCL.
inline constexpr int64_t kUnseenLagNs = 2000;
/// How far after a wait's return a command can seem to end, though the wait covered it.
inline constexpr int64_t kClockSlackNs = 5000;
/// The longest that a warm launch takes. What is shorter is overhead, whatever it does.
inline constexpr int64_t kLaunchNs = 20'000;
/// An enqueue or a submission that takes longer is waiting for something, or compiling.
inline constexpr int64_t kLongestEnqueueNs = 50'000;
/// Waking a thread can take this long.
inline constexpr int64_t kWakingNs = 100'000;
/// Far more than a launch takes, or than profiling adds to one. A shorter spin costs less than a sleep would.
inline constexpr int64_t kLateNs = 500'000;
/// No driver compiles a kernel in less.
inline constexpr int64_t kCompileNs = 2'000'000;
/// A wait with nothing to wait for.
inline constexpr int64_t kIdleWaitNs = 300;
/// The tracer's time to write a call's record, where the trace has not measured it.
inline constexpr int64_t kRecordNs = 30;
/// The same, to recognise a stack.
inline constexpr int64_t kStackNs = 120;
/// No driver is known to hold an enqueue back before its queue has this many commands.
inline constexpr int64_t kFullQueueDepth = 32;

// Estimates for commands that were not timed.

/// How much timing alone can change a command's duration on a GPU.
inline constexpr int64_t kTimingBlurNs = 4000;
/// The samples on each side of a command that give its time: enough for a mean, and few enough to follow a drift.
inline constexpr size_t kNeighbours = 16;
/// A larger difference between the samples before a command and after it may be a step, at any time between.
inline constexpr double kMostDrift = 1.15;
/// Launching and waking vary up to this many times their usual length.
inline constexpr int64_t kNoiseFactor = 4;
/// Shortening one chain of commands can make another the longest. More passes than this change nothing visible.
inline constexpr int kMostSqueezes = 3;
/// The tracer times the last command before a longer silence of the host, so an estimate is trusted over a shorter one.
inline constexpr int64_t kTrustedSilenceNs = kLeastSilenceNs;

// Transfers.

/// Every device takes at least this much as a kernel's arguments [constant-upload].
inline constexpr int64_t kArgumentBytes = 128;
/// Up to here a transfer holds a few results or flags, and not an array [scalar-read-back].
inline constexpr int64_t kScalarBytes = 1024;
/// Up to here a transfer is mostly overhead.
inline constexpr int64_t kSmallBytes = 16 << 10;
/// Above this, a GPU's driver copies unpinned memory through a staging area [h200-large-writes].
inline constexpr int64_t kStagedBytes = 64 << 10;
/// From here on a transfer shows the rate of the link.
inline constexpr int64_t kLargeBytes = 1 << 20;
/// An allocator keeps smaller blocks mapped, so they take no page faults [temporary-buffer].
inline constexpr int64_t kFreshBytes = 4 << 20;
/// Page faults cost no more than this.
inline constexpr int64_t kMostFaultNsPerByte = 1;
/// A cache line. Copies from other addresses are slower.
inline constexpr uint64_t kHostAlignment = 64;
/// Pinned memory over PCIe 3 with 16 lanes, for a device that was not measured [h100-nw].
inline constexpr double kTypicalPinnedBytesPerNs = 12;
/// What pinning costs on NVIDIA, which a saving has to allow for [h100-nw].
inline constexpr double kPinningNsPerByte = 0.3;
/// No thread writes memory faster [unchanged-upload].
inline constexpr int64_t kFastestBytesPerNs = 50;
/// One large transfer reaches this on any device.
inline constexpr double kModestBytesPerNs = 4;

// Work-groups.

/// GPUs take no larger group. On a CPU, so few items in groups of one are meant as threads [group-of-one].
inline constexpr int64_t kMostGroupItems = 1024;
/// The narrowest vector unit of any device [prime-global-size].
inline constexpr int64_t kLeastUsefulGroup = 8;
/// A group that fills more of its lanes gains less from another size than it may lose.
inline constexpr double kFilledLanesShare = 0.85;

inline bool isLittle(int64_t part, int64_t whole)
{
    return ratio(part, whole) < kLittleShare;
}

inline bool isSome(int64_t part, int64_t whole)
{
    return ratio(part, whole) >= kSomeShare;
}

inline bool isMost(int64_t part, int64_t whole)
{
    return part > scaled(whole, kMostShare);
}

inline bool isNearlyAll(int64_t part, int64_t whole)
{
    return ratio(part, whole) >= kNearlyAllShare;
}

} // namespace gapline::policy
