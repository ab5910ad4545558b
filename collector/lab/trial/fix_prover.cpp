#include "collector/lab/trial/fix_prover.h"

#include "collector/lab/trial/board_plan.h"
#include "collector/lab/trial/survey.h"
#include "model/base/statistics.h"
#include "model/base/text.h"

namespace gapline {
namespace {

/// The builds of rewritten kernels in a trial's timed runs. The survey's would mislead, since it fills the driver's
/// cache.
struct TwinBuilds {
    std::vector<int64_t> counts;
    std::vector<int64_t> timesNs;

    RunSide watch(RunSide side)
    {
        return [this, side = std::move(side)](Purpose purpose, const std::string& step) {
            RunOutcome run = side(purpose, step);
            if (purpose == Purpose::Time && run.board->twinBuildCount > 0) {
                counts.push_back(run.board->twinBuildCount);
                timesNs.push_back(run.board->twinBuildNs);
            }
            return run;
        };
    }

    void explain(FixTrial& result) const
    {
        if (counts.empty() || result.runs == 0)
            return;
        const int64_t count = median(counts);
        const std::string time = formatDuration(median(timesNs));
        const std::string builds = count == 1 ? fmt::format("one more build, of {}", time)
                                              : fmt::format("{} more builds, of {} in all", formatCount(count), time);
        result.addReason(fmt::format("Each side includes {}, which the edited program would not need.", builds));
    }
};

} // namespace

FixProver::FixProver(RunProgram run, std::vector<uint64_t> siteKeys, const RecordOptions& options)
    : m_run(std::move(run)), m_siteKeys(std::move(siteKeys)),
      m_experiment(Experiment::Settings{"Without a fix, the program", "With the fix, the program"}.following(
                       options.trial.value_or(TrialRequest()).repeat, options),
                   sideOf({}, nullptr))
{
}

/// Both sides pay for finding each call's site, so an edit in the source can gain a little more than its trial.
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
    // The guards' counts say nothing of a run that gave up early. The check of the results judges it. But no
    // check can show an overlap, since the guard makes that launch right.
    const bool sawOverlap = run.board->declinedCounts[static_cast<size_t>(GuardReason::Overlap)] > 0;
    if (sawOverlap || !m_experiment.hasOtherStatus(run))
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
    std::map<const Trial*, TwinBuilds> twinBuilds;
    for (Trial* trial : trials)
        variants.push_back({trial->result, twinBuilds[trial].watch(sideOf(trials, trial))});
    m_experiment.prove(sideOf(trials, nullptr), variants, mostPairs);
    for (Trial* trial : trials) {
        twinBuilds[trial].explain(trial->result);
        // It matters more than any remark on the timing, so it comes first.
        if (trial->result.outcome == FixTrial::Faster)
            trial->result.addReason(std::exchange(trial->result.reason, trial->caution));
    }
}

std::optional<Trial> FixProver::prove(std::vector<Trial>& trials, int mostPairs)
{
    std::vector<Trial*> sharingBaseline;
    for (Trial& trial : trials) {
        if (!trial.rewritesKernel())
            sharingBaseline.push_back(&trial);
    }
    surveyAndProve(sharingBaseline, mostPairs);
    // A rewritten kernel needs a baseline of its own, which makes the same extra build.
    for (Trial& trial : trials) {
        if (trial.rewritesKernel())
            surveyAndProve({&trial}, mostPairs);
    }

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
