#pragma once

#include "model/profile/profile.h"

namespace gapline {

/// A verdict in words. The report joins the pieces, and the window gives each its own place.
struct VerdictText {
    std::string title;  ///< "Bound by the host", without a full stop.
    std::string detail; ///< Whole sentences.
    NextStep step;      ///< What would give an answer where this is none.

    std::string sentences() const { return detail.empty() ? title + '.' : title + ". " + detail; }
    /// For a report, with the command.
    std::string joined() const { return Advice{sentences(), step}.withCommand(); }
};

/// `verdict` is the analysis's own, or that of one of its parts.
VerdictText describeVerdict(const Profile& profile, const Analysis& analysis, const Verdict& verdict);

/// An analysis's own verdict, with what it covers where that is little of the run.
std::string summariseVerdict(const Profile& profile, const Analysis& analysis);

/// "41% busy", "at least 3% busy", "about 80% busy (estimated)" or "no timed commands". It is the verdict's figure.
std::string describeBusyShare(const Profile& profile, Index device);

/// Whether tracing changes the figures of a stretch visibly.
bool isStretchedByTracing(const Ledger& ledger);

} // namespace gapline
