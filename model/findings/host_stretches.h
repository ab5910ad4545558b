#pragma once

// The stretches of a thread's own code for which a device is idle. The time in them is either asleep or awake.

#include "model/analysis/host_moments.h"
#include "model/findings/finding_writer.h"

namespace gapline {

struct IdleStretch : HostStretch {
    Item gap;
    int64_t hideableNs = 0; ///< How much of it the device's work since the stretch before could hide.
};

/// The stretches between the same two calls.
struct StretchGroup {
    std::vector<IdleStretch> stretches;
    int64_t totalNs = 0;
    int64_t longestOutsideLoopsNs = 0;
    HostTimes times;        ///< What the samples in them say.
    bool isOutlier = false; ///< The other stretches at this place are far shorter.

    /// Whether a few hold their time. Those are as likely to be the program's own set-up, or a wait for a file.
    bool areFew() const;
    /// Zero where samples do not tell.
    double asleepShare() const;
    /// With this share of each stretch as its cost.
    Pattern pattern(double share) const;
    Index site(const Evidence& evidence) const;
};

std::vector<StretchGroup> findStretchGroups(const RuleContext& context);

/// "Between clFinish at a.c:3 and clFlush at a.c:9, the thread slept 40 times with nothing queued...".
void explainStretches(FindingWriter& out, std::string_view activity);

} // namespace gapline
