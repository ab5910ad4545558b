#pragma once

#include "collector/lab/trial/board_plan.h"
#include "collector/lab/trial/result_check.h"

#include <random>

namespace gapline {

/// A fix on its way through a trial.
struct Contender {
    PlannedFix plan;
    FixTrial trial;
    bool isRunning = true; ///< False once its outcome is settled.
};

/// Checks fixes and times them against the program as it is.
class Contest {
public:
    /// `announce` is told of each run before it starts.
    Contest(ProgramRunner& runner, const SiteKeys& keys, ResultCheck& check, int64_t limitNs,
            std::function<void(const std::string&)> announce);

    /// One run that hashes results, and tells whether the fix's guard ever lets it act. A cache is filled first.
    void check(Contender& contender);

    /// Rounds of one run without a fix and one with each, in random order, until each has a tight interval or this
    /// many pairs.
    void time(const std::vector<Contender*>& contenders, int mostPairs);

    /// Of all timed runs without a fix.
    const std::vector<int64_t>& baselinesNs() const { return m_baselinesNs; }

private:
    ProgramRunner& m_runner;
    const SiteKeys& m_keys;
    ResultCheck& m_check;
    int64_t m_limitNs;
    std::function<void(const std::string&)> m_announce;
    std::vector<int64_t> m_baselinesNs;
    std::mt19937 m_random{std::random_device()()};
};

} // namespace gapline
