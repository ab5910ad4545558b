#pragma once

#include "collector/lab/trial/contest.h"

namespace gapline {

inline constexpr int64_t kTuningLimitNs = 10'000'000'000;

/// Captures the fix's launch in one more run, and tunes it. The contender gets the better work-group size, or else the
/// reason why it is not tried.
void chooseGroups(const Trace& trace, const LiveFix& fix, const ProgramRunner& runner, const Job& job,
                  const std::function<void(const std::string&)>& announce, Contender& contender);

} // namespace gapline
