#pragma once

#include "model/findings/claim.h"
#include "model/findings/rule_context.h"

namespace gapline {

/// The costliest occurrences of a claim, in order, each at the place where its time is. That can be another item than
/// the one that the rule names, such as the host code beside a short call.
std::vector<Occurrence> shownOccurrencesOf(const Evidence& evidence, Claim& claim);

} // namespace gapline
