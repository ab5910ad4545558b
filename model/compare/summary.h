#pragma once

// A comparison in sentences, the same in the report and the window.

#include "model/compare/comparison.h"

namespace gapline {

inline constexpr const char* kOnePairCaveat = "One run of each is no proof of a change in time.";

/// The headline: the outcome, what else could have caused it, and the leading figure.
std::string describeOutcome(const Comparison& comparison);

/// The whole run, where most of the change lies, the compiles, and how the work differs. Each begins with a space.
std::string describeDetails(const Comparison& comparison);

/// "clFinish after each kernel, at lu.c:212. It remains at lu.c:229."
std::string describeFixed(const ProblemChange& problem);
std::string describeAdded(const ProblemChange& problem);

} // namespace gapline
