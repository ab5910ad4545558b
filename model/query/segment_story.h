#pragma once

// What Details says of the selected segment.

#include "model/analysis/explanation.h"
#include "model/query/segment_finding.h"
#include "model/query/segment_kinds.h"

namespace gapline {

/// Why it is there, in a sentence or two, and the calls that are responsible.
Explanation explain(const Profile& profile, const Segment& segment);

/// A segment beside all that are like it.
struct Likeness {
    int64_t count = 0;
    int64_t estimatedCount = 0;
    int64_t totalNs = 0;
    std::optional<int64_t> usualNs;
    std::string ownPlace;   ///< For host code: where most of its samples are, with how many those are.
    std::string usualPlace; ///< The same for all that are like it.
};

/// It looks through the whole run. Nothing for a segment without a kind.
std::optional<Likeness> likenessOf(const Profile& profile, const Segment& segment, const Job& job);

/// What to do about a segment that no finding is about. Empty if there is nothing to say.
std::string nextStepFor(const Profile& profile, const Segment& segment, const std::optional<Likeness>& likeness);

} // namespace gapline
