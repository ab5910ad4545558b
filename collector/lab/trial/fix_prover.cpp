#include "collector/lab/trial/fix_prover.h"

#include "collector/lab/trial/board_plan.h"
#include "collector/lab/trial/survey.h"

namespace gapline {

FixProver::FixProver(RunProgram run, std::vector<uint64_t> siteKeys)
    : m_run(std::move(run)), m_siteKeys(std::move(siteKeys)),
      m_experiment({"Without a fix, the program", "With the fix, the program"}, sideOf({}, nullptr))
{
}

RunSide FixProver::sideOf(std::vector<Trial*> compared, const Trial* applied) const
{
    return [this, compared = std::move(compared), applied](Purpose purpose, const std::string& step) {
        const std::string side = applied ? fmt::format("\"{}\"", applied->result.fix) : "without a fix";
        return m_run(purpose, fmt::format("{}, {}", step, side), boardFor(m_siteKeys, compared, applied));
    };
}

/// It is the fix's warm-up too.
void FixProver::survey(Trial& trial)
{
    trial.isSettled = true;
    if (trial.uses(LiveRemedy::CacheBuilds)) {
        const RunOutcome filling = sideOf({&trial}, &trial)(Purpose::Time, "filling the cache of builds");
        if (!m_experiment.acceptsEnd(filling, trial.result))
            return;
    }
    std::unique_ptr<TrialBoard> board = boardFor(m_siteKeys, {&trial}, &trial);
    board->isSurvey = true;
    const RunOutcome run =
        m_run(Purpose::Time, fmt::format("watching the guards, \"{}\"", trial.result.fix), std::move(board));
    if (!m_experiment.acceptsEnd(run, trial.result))
        return;
    trial.isSettled = false;
    // The guards' counts say nothing of a run that gave up early. The check of the results judges it.
    if (!m_experiment.hasOtherStatus(run))
        takeSurvey(*run.board, trial);
}

void FixProver::surveyAndProve(std::vector<Trial*> trials, int mostPairs)
{
    for (Trial* trial : trials) {
        if (!trial->isSettled)
            survey(*trial);
    }
    std::erase_if(trials, [](const Trial* trial) { return trial->isSettled; });
    std::vector<Variant> variants;
    variants.reserve(trials.size());
    for (Trial* trial : trials)
        variants.push_back({trial->result, sideOf(trials, trial)});
    m_experiment.prove(sideOf(trials, nullptr), variants, mostPairs);
    for (Trial* trial : trials) {
        // It matters more than any remark on the timing, so it comes first.
        if (trial->result.outcome == FixTrial::Faster)
            trial->result.addReason(std::exchange(trial->result.reason, trial->caution));
    }
}

std::optional<Trial> FixProver::prove(std::vector<Trial>& trials, int mostPairs)
{
    std::vector<Trial*> each;
    each.reserve(trials.size());
    for (Trial& trial : trials)
        each.push_back(&trial);
    surveyAndProve(each, mostPairs);

    std::vector<const Trial*> winners;
    for (const Trial& trial : trials) {
        if (trial.result.outcome == FixTrial::Faster)
            winners.push_back(&trial);
    }
    if (winners.empty())
        return std::nullopt;
    Trial all = combine(winners);
    surveyAndProve({&all}, mostPairs);
    all.result.fix = "All together";
    return all;
}

} // namespace gapline
