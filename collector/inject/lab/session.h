#pragma once

// The boards of the `gapline try` or `gapline capture` that started this process.

#include "collector/wire/capture_board.h"
#include "collector/wire/kernel_change.h"
#include "collector/wire/trial_board.h"

#include <string>

namespace gapline::inject::lab {

struct Session {
    std::string trialFolder;
    std::string captureFolder;
    TrialBoard* trial = nullptr;     ///< Null outside a trial.
    CaptureBoard* capture = nullptr; ///< Null outside a capture.
    std::vector<KernelChange> kernelChanges;
};

const Session& session();

/// Outside a trial this is a blank board that nobody reads. It asks for no remedy, so the hooks only follow the
/// program.
inline TrialBoard& trialBoard()
{
    static constinit TrialBoard blank{};
    return session().trial ? *session().trial : blank;
}

/// Counts a call that a guard has left as it was.
inline void decline(GuardReason reason)
{
    ++trialBoard().declinedCounts[static_cast<size_t>(reason)];
}

/// Counts a guard's decision. Returns whether it had no reason to decline.
inline bool guardAllows(GuardReason reason)
{
    if (reason != GuardReason::None) {
        decline(reason);
        return false;
    }
    ++trialBoard().appliedCount;
    return true;
}

/// Says that the trial cannot see all of the program's results. The first reason stays.
inline void hideResults(GuardReason reason)
{
    GuardReason none = GuardReason::None;
    trialBoard().unseen.compare_exchange_strong(none, reason);
}

} // namespace gapline::inject::lab
