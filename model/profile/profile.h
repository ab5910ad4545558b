#pragma once

#include "model/analysis/slow_rounds.h"
#include "model/analysis/totals.h"
#include "model/findings/finding.h"
#include "model/profile/verdict.h"

namespace gapline {

/// What being traced cost the program.
struct Overhead {
    int64_t tracerNs = 0;               ///< Its recorded work, summed over threads.
    int64_t callsNs = 0;                ///< An estimate of the fixed cost of all calls.
    std::optional<int64_t> driverNs;    ///< An estimate of the driver's cost for timed commands, if that was measured.
    std::optional<int64_t> delayNs;     ///< How much longer all that made the run.
    std::optional<int64_t> loopDelayNs; ///< The same for the longest loop.
    int64_t loopNs = 0;                 ///< That loop, untraced.
};

struct Profile;

/// The answers for a whole run, or for a range of it.
struct Analysis {
    /// Of a range. It takes about as long as the profile did.
    Analysis(const Profile& profile, const TimeRange& chosen, const Job& job = {});

    TimeRange range; ///< For a whole run, all time.
    Totals totals;
    RunLedger ledger;
    Verdict verdict;                   ///< For a whole run, from the first command to the last.
    std::vector<Verdict> partVerdicts; ///< Only for a whole run, as is the next.
    std::vector<SlowRounds> partSlowRounds;
    std::vector<Finding> findings;
    std::optional<FixTrials> trials;
    int64_t recordingCallsNs = 0; ///< What the tracer added to all calls, beyond its recorded work.

protected:
    Analysis(const Replay& replay, const TimeRange& scope, std::optional<FixTrials> tried);
};

/// A trace with its analysis. The report and the window both show this, so they cannot disagree.
struct Profile : Evidence, Analysis {
    explicit Profile(Trace loaded, const Job& job = {});

    /// The trace's own, and those of the analysis.
    std::vector<Advice> advice() const;
    /// The same for a report, with their commands.
    std::vector<std::string> warnings() const;

    /// The longest steady part. Null if there is none.
    const Part* longestLoop() const;
    const Verdict& verdictOf(const Part& part) const { return partVerdicts[static_cast<size_t>(&part - parts.data())]; }
    const SlowRounds& slowRoundsOf(const Part& part) const
    {
        return partSlowRounds[static_cast<size_t>(&part - parts.data())];
    }
    /// The range's analysis if there is one, and else its own.
    const Analysis& shown(const Analysis* excerpt) const { return excerpt ? *excerpt : *this; }

    Overhead overhead;
};

/// The calls that enqueued something, whether or not the trace has their commands.
int64_t countEnqueues(const Trace& trace);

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
