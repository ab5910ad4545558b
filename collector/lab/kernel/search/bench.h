#pragma once

#include "collector/lab/kernel/checked_runner.h"
#include "collector/lab/kernel/search/drafts.h"
#include "collector/lab/kernel/time_limit.h"

namespace gapline {

/// A set of rewrites at one work-group size, with all that has been measured of it.
struct Candidate {
    RewriteSet set;
    const Draft* draft = nullptr;
    GroupTrial trial;       ///< Its time is the least so far, since other load only ever adds time.
    bool isChecked = false; ///< On all inputs, and not only on the captured one.
    bool isRounded = false; ///< It differs in rounding on some input, which the captured kernel does not by itself.
};

/// How many times as fast the candidate was.
double factorOf(const PairedTiming& timing);

/// Times and checks candidates. Each is built once.
class Bench {
public:
    /// Noise does not make the fastest of several runs differ by so much.
    static constexpr double kBeyondNoise = 1.6;

    /// Replays the captured kernel in this work-group size.
    Bench(Drafts& drafts, CheckedRunner& runner, const WorkSize& group, TimeLimit& limit);

    Candidate& baseline() { return *m_baseline; }
    /// Runs it if it is new. Null if there is no such draft.
    Candidate* measure(const RewriteSet& set, const WorkSize& group);
    bool hasMeasured(const RewriteSet& set, const WorkSize& group) const { return m_candidates.contains({set, group}); }
    /// Such a launch costs too much to repeat, and it averages a disturbance out.
    static bool isLong(const Candidate& candidate) { return candidate.trial.ns > 100'000'000; }
    /// How many times as fast it is, from one more timing of each, since the machine may have changed its speed.
    double gainNow(Candidate& candidate, Candidate& rival);
    /// Whether it is faster by this factor, beyond doubt. Where that is close, both run in turns.
    bool isFaster(Candidate& candidate, Candidate& rival, double factor);
    /// Whether its output is the same on all inputs, but for rounding.
    bool check(Candidate& candidate);
    /// The same for the branch that it takes with other arguments, which a driver compiles anew.
    bool checkFallback(const Candidate& candidate);
    /// Runs both in turns. Nothing if either fails.
    std::optional<PairedTiming> timeAgainst(Candidate& candidate, Candidate& rival);

    /// Whether there is time to measure one more candidate and confirm a result, before this share of the limit.
    bool hasTimeUntil(double share);

private:
    GroupTrial run(const Draft& draft, const GroupRequest& request);
    std::optional<int64_t> timeOnce(Candidate& candidate);

    Drafts& m_drafts;
    CheckedRunner& m_runner;
    TimeLimit& m_limit;
    std::map<std::pair<RewriteSet, WorkSize>, Candidate> m_candidates;
    Candidate* m_baseline = nullptr;
    int64_t m_requestNs = 0; ///< For one timing of the captured kernel, with the loading of its input.
};

} // namespace gapline
