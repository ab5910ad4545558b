#pragma once

// A tuning in words, the same in the terminal and the window.

#include "model/kernel/tuning.h"

namespace gapline {

/// "16 x 16", or "the driver's choice".
std::string describeWorkSize(const WorkSize& size);
/// "launch 1 of Fan2, 2048 x 2048 items in work-groups of 16 x 16".
std::string describeLaunch(const LaunchSummary& launch);
/// "2.05", "176".
std::string speedUpOf(int64_t beforeNs, int64_t afterNs);
/// "16 x 16 (now)", "1 x 256 (best)".
std::string labelOf(const Tuning& tuning, const GroupTrial& trial);
/// Those with the same output first, and the fastest first.
std::vector<GroupTrial> rankedTrials(const Tuning& tuning);
/// "identical", "close", "differs", or how it failed.
std::string describeOutput(const GroupTrial& trial);

/// "faster. The saving is 2.10 ms of 3.00 ms, with a 99% interval from 2.01 ms to 2.19 ms, in 5 pairs of runs."
std::string describeTiming(const PairedTiming& timing);
/// Sentences on how an output compares with the captured kernel's. They start with `subject`.
std::string describeMatch(const Tuning& tuning, const GroupTrial& trial, const char* subject);

/// Whether to change the work-group size or to keep it.
std::string describeAdvice(const Tuning& tuning);
/// Which of the run's launches the best size fits.
std::string describeFit(const Tuning& tuning);
/// What the best size is only safe if. Empty if it is safe.
std::string describeCondition(const Tuning& tuning);

/// Paragraphs: what to do, whether that is safe and where it fits, and how the replay compares with the capture.
std::vector<std::string> describeOutcome(const Tuning& tuning);

/// `patchPath` is the file that has the patch, if one was asked for.
std::string textReport(const Tuning& tuning, const std::string& patchPath = {});
std::string jsonReport(const Tuning& tuning);

} // namespace gapline
