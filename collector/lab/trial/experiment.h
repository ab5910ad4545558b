#pragma once

#include "collector/lab/trial/board_plan.h"
#include "collector/lab/trial/result_check.h"

#include <random>

namespace gapline {

/// Checks fixes and times them against the program as it is. It starts nothing and reads no clock by itself.
class Experiment {
public:
    /// Runs the program once with this board. `step` tells the user what the run is for.
    using RunProgram = std::function<RunOutcome(const std::string& step, std::unique_ptr<TrialBoard> board)>;

    /// A fix is timed until its interval is tight, or for `mostPairs` pairs of runs.
    Experiment(RunProgram run, const SiteKeys& keys, ResultCheck& check, int mostPairs);

    /// Gives each trial that is not settled its outcome. If any is faster, it returns the trial of those together.
    std::optional<Trial> run(std::vector<Trial>& trials);

    /// Of all timed runs without a fix.
    const std::vector<int64_t>& baselinesNs() const { return m_baselinesNs; }

private:
    void checkAndTime(std::vector<Trial*> trials);
    void check(Trial& trial);
    void time(const std::vector<Trial*>& trials);
    std::vector<RunOutcome> runRound(const std::vector<Trial*>& trials, int pair);

    RunProgram m_run;
    const SiteKeys& m_keys;
    ResultCheck& m_check;
    int m_mostPairs;
    std::vector<int64_t> m_baselinesNs;
    std::mt19937 m_random{std::random_device()()};
};

} // namespace gapline
