#pragma once

// Which fixes are tried, and how each is described. This is where findings become trials.

#include "collector/record/run/run.h"
#include "collector/wire/trial_board.h"
#include "model/findings/live_fix.h"
#include "model/profile/profile.h"

namespace gapline {

/// The trial of one fix, or of several together, while it is being made.
struct Trial {
    std::vector<LiveFix> fixes;
    std::vector<TrialBoard::GroupChange> groups; ///< The sizes that tuning has found for those that change them.
    FixTrial result;
    bool isSettled = false;              ///< Its outcome needs no more runs.
    int64_t costNs = 0;                  ///< Of its costliest finding.
    std::vector<std::string> conditions; ///< The parts of the result's condition.

    bool uses(LiveRemedy remedy) const;

    /// Appends a sentence to the result's reason.
    void addReason(const std::string& sentence);
    /// Adds to what the fix is only safe if, unless that is there already.
    void addCondition(const std::string& condition);
};

/// One for each fix of the findings that the request names. After those come the findings that cannot be tried, each
/// settled with its reason.
std::vector<Trial> planTrials(const Profile& profile, const TrialRequest& request);

/// The fixes together. For one alone it has that one's outcome, and is settled.
Trial combine(const std::vector<const Trial*>& winners);

} // namespace gapline
