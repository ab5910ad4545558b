#pragma once

// Which fixes are tried, and how each is described.

#include "collector/lab/trial/contest.h"
#include "model/profile/profile.h"

namespace gapline {

struct Lineup {
    std::vector<LiveFix> fixes;
    std::vector<FixTrial> others; ///< The findings that are not tried, each with its reason.
};

/// Of the findings that the request names.
Lineup chooseFixes(const Profile& profile, const TrialRequest& request);

Contender contenderFor(const Trace& trace, const LiveFix& fix);

/// The fixes together. For one alone it has that one's outcome, and needs no runs.
Contender combine(const std::vector<Contender*>& winners);

} // namespace gapline
