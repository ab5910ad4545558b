#pragma once

#include "model/profile/profile.h"

namespace gapline {

/// What differs between two runs besides the edit, and what keeps either from being whole.
struct Conditions {
    Conditions(const Profile& before, const Profile& after);

    bool hasOtherDevices = false;
    bool wasBusy = false;       ///< The machine, in either run.
    bool isLaterBusier = false; ///< Other programs took clearly more of the cores than in the earlier run.
    bool isLaterQuieter = false;
    std::vector<std::string> warnings; ///< All of it, in sentences.
};

} // namespace gapline
