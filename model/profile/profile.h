#pragma once

#include "model/profile/verdict.h"
#include "model/store/trials.h"

namespace gapline {

/// What being traced cost the program.
struct Overhead {
    int64_t tracerNs = 0;            ///< Its recorded work, summed over threads.
    int64_t callsNs = 0;             ///< An estimate of the fixed cost of all calls.
    std::optional<int64_t> driverNs; ///< An estimate of the driver's cost for timed commands, if that was measured.
    std::optional<int64_t> delayNs;  ///< How much longer all that made the run.
    int64_t loopNs = 0;              ///< The longest steady part, as recorded. Zero if there is none.
    std::optional<int64_t> loopDelayNs;
};

/// A trace with its analysis. The report and the window both show this, so they cannot disagree.
struct Profile : Evidence {
    explicit Profile(Trace loaded, const Job& job = {});

    /// The trace's own, and those of the analysis.
    std::vector<std::string> warnings() const;

    /// What `gapline try` measured of a finding's fix, or null.
    const FixTrial* trialOf(const Finding& finding) const;

    std::optional<FixTrials> trials;
    Verdict verdict; ///< From the first command to the last.
    std::vector<Verdict> partVerdicts;
    Overhead overhead;
    std::vector<Finding> findings;
};

/// The same analysis, of some of the run.
struct Excerpt {
    /// It takes about as long as the profile did.
    Excerpt(const Profile& profile, const TimeRange& chosen, const Job& job = {});

    TimeRange range;
    int64_t untracedNs = 0;
    Totals totals;
    Verdict verdict;
    std::vector<Finding> findings;
};

/// The longest part of this kind. Throws if the run has none.
TimeRange rangeOfPart(const Evidence& evidence, std::string_view name);

/// From the first start of a phase of this name to its last end. Throws if there is none.
TimeRange rangeOfPhase(const Trace& trace, std::string_view name);

struct RankTime {
    int64_t rank = 0;
    Index host = 0;
    int64_t runNs = 0;    ///< From its first call to its last.
    int64_t deviceNs = 0; ///< The sum of its commands.
};

/// The slowest first: the one whose commands took longest, since ranks that wait for each other all end together.
std::vector<RankTime> timeRanks(const Trace& trace);

} // namespace gapline
