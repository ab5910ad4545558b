#pragma once

#include "model/findings/finding.h"

namespace gapline {

struct ComparedRun;
struct Lengths;

/// A problem of one run that the other does not have, at all of its lines or at some.
struct ProblemChange {
    std::string rule;
    std::string title;
    std::vector<std::string> places;       ///< The lines that only its own run has it at, where they are known.
    std::vector<std::string> sharedPlaces; ///< Its other lines, as the later run numbers them.
};

/// The problems that an edit has fixed, and those that it has added. Whether a pattern is reported depends on times, so
/// that is not asked. It is gone from a line only if its rule finds next to nothing there, and the calls have changed.
struct ProblemChanges {
    ProblemChanges(const ComparedRun& before, const ComparedRun& after, const Lengths& lengths);

    std::vector<ProblemChange> fixed;
    std::vector<ProblemChange> added;
    std::vector<Finding> addedFindings; ///< The same as `added`, as the later run reports them.
};

} // namespace gapline
