#pragma once

#include "collector/lab/engine/experiment.h"
#include "collector/lab/trial/trial.h"

namespace gapline {

/// Puts a plan's fixes through an experiment. It starts nothing and reads no clock by itself.
class FixProver {
public:
    /// Runs the program once with this board. `step` tells the user what the run is for.
    using RunProgram = std::function<RunOutcome(Purpose, const std::string& step, std::unique_ptr<TrialBoard> board)>;

    /// Runs the program to learn its results. Throws Error if it crashes or hangs.
    FixProver(RunProgram run, std::vector<uint64_t> siteKeys, const RecordOptions& options = {});

    /// Gives each trial that is not settled its outcome. If any is faster, it returns the trial of those together.
    std::optional<Trial> prove(std::vector<Trial>& trials, int mostPairs);

    const Experiment& experiment() const { return m_experiment; }

private:
    RunSide sideOf(std::vector<Trial*> compared, const Trial* applied) const;
    void survey(Trial& trial);
    void surveyAndProve(std::vector<Trial*> trials, int mostPairs);

    RunProgram m_run;
    std::vector<uint64_t> m_siteKeys;
    Experiment m_experiment;
};

} // namespace gapline
