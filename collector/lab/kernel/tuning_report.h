#pragma once

// A tuning in words, the same in the terminal and the window.

#include "collector/lab/kernel/tuning.h"

namespace gapline {

/// "16 x 16", or "the driver's choice".
std::string describeWorkSize(const WorkSize& size);
/// "launch 1 of Fan2, 2048 x 2048 items in work-groups of 16 x 16".
std::string describeLaunch(const CapturedLaunch& launch);
/// "2.05", "176".
std::string speedUpOf(int64_t beforeNs, int64_t afterNs);
/// "16 x 16 (now)", "1 x 256 (best)".
std::string labelOf(const Tuning& tuning, const GroupTrial& trial);
/// Those with the same output first, and the fastest first.
std::vector<GroupTrial> rankedTrials(const Tuning& tuning);
/// "identical", "close", "differs", or how it failed.
std::string describeOutput(const GroupTrial& trial);

/// Paragraphs: what to do, whether that is safe and where it fits, and how the replay compares with the capture.
std::vector<std::string> describeOutcome(const Tuning& tuning);

/// Paragraphs: the limit with its evidence, and what usually helps.
std::vector<std::string> describeLimit(const Tuning& tuning);
/// "87%", or "12% (a bound)".
std::string describeUse(const DeviceUse& use);

std::string textReport(const Tuning& tuning);
std::string jsonReport(const Tuning& tuning);

} // namespace gapline
