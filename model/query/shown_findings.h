#pragma once

#include "model/compare/comparison.h"
#include "model/query/event_set.h"

namespace gapline {

/// As the window lists them: those of the excerpt if there is one. Or else what explains the comparison, if any, and
/// then the run's own.
std::vector<Finding> listFindings(const Profile& profile, const Analysis* excerpt, const Comparison* comparison);

/// Its occurrences, the worst first.
EventSet eventsOf(const Finding& finding);

} // namespace gapline
