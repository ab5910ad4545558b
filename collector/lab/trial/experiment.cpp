#include "collector/lab/trial/experiment.h"

#include "model/base/statistics.h"

namespace gapline {
namespace {

/// A time for fewer calls than one in this many would pass for that of the fix.
constexpr int64_t kMostDeclinedForEachApplied = 20;
/// With one declined call for this many applied ones, the user is told why.
constexpr int64_t kAppliedForNotableDecline = 4;

/// One side of a comparison.
struct Timings {
    std::vector<int64_t> wholeNs;
    std::vector<int64_t> loopNs;
    std::vector<int64_t> guardNs;
    bool hasLoops = true; ///< A run that takes another path may never get there.

    void add(const RunOutcome& run, size_t index)
    {
        const TrialBoard::Loop& loop = run.board->loops[index];
        // Beside other threads, a guard's time need not have made the run longer.
        const bool countsGuard = run.board->threadCount == 1;
        guardNs.push_back(countsGuard ? run.board->guardNs.load() : 0);
        wholeNs.push_back(run.wholeNs - guardNs.back());
        loopNs.push_back(loop.endNs - loop.startNs - (countsGuard ? loop.guardNs.load() : 0));
        hasLoops &= loop.startNs != 0 && loopNs.back() > 0;
    }
};

void judgeTimings(const Timings& without, const Timings& with, FixTrial& result)
{
    result.runs = std::ssize(with.wholeNs);
    result.isInLoop = without.hasLoops && with.hasLoops;
    result.whole = estimateGain(without.wholeNs, with.wholeNs);
    result.part = result.isInLoop ? estimateGain(without.loopNs, with.loopNs) : result.whole;
    result.guardNs = median(with.guardNs);
    // A fix that only moves time out of its loop is not faster.
    if (result.part->isSlower() || result.whole->isSlower())
        result.outcome = FixTrial::Slower;
    else if (result.part->isFaster())
        result.outcome = FixTrial::Faster;
    else
        result.outcome = FixTrial::NoGain;
}

/// Returns the commonest reason for which the guard declined.
const char* countCalls(const TrialBoard& board, FixTrial& result)
{
    result.appliedCount = std::max<int64_t>(0, static_cast<int64_t>(board.appliedCount));
    size_t commonest = 0;
    for (size_t i = 1; i < kGuardReasonTexts.size(); ++i) {
        result.declinedCount += static_cast<int64_t>(board.declinedCounts[i]);
        if (board.declinedCounts[i] > board.declinedCounts[commonest])
            commonest = i;
    }
    return kGuardReasonTexts[commonest];
}

void rejectAsUnapplied(Trial& trial, const char* guardReason)
{
    FixTrial& result = trial.result;
    trial.isSettled = true;
    result.results = FixTrial::Unknown;
    if (result.declinedCount == 0)
        result.reason = "No call at its sites was of a kind that it can change.";
    else
        result.reason = fmt::format("Its guard left {}every call as it was: {}.",
                                    result.appliedCount > 0 ? "nearly " : "", guardReason);
}

bool hasOutcome(const Trial* trial)
{
    return trial->isSettled;
}

} // namespace

Experiment::Experiment(RunProgram run, const SiteKeys& keys, ResultCheck& check, int mostPairs)
    : m_run(std::move(run)), m_keys(keys), m_check(check), m_mostPairs(mostPairs)
{
}

std::optional<Trial> Experiment::run(std::vector<Trial>& trials)
{
    std::vector<Trial*> each;
    each.reserve(trials.size());
    for (Trial& trial : trials)
        each.push_back(&trial);
    checkAndTime(each);

    std::vector<const Trial*> winners;
    for (const Trial& trial : trials) {
        if (trial.result.outcome == FixTrial::Faster)
            winners.push_back(&trial);
    }
    if (winners.empty())
        return std::nullopt;
    Trial all = combine(winners);
    checkAndTime({&all});
    return all;
}

void Experiment::checkAndTime(std::vector<Trial*> trials)
{
    for (Trial* trial : trials) {
        if (!trial->isSettled)
            check(*trial);
    }
    std::erase_if(trials, hasOutcome);
    time(trials);
    for (Trial* trial : trials) {
        if (!trial->isSettled && trial->result.outcome == FixTrial::NoGain)
            trial->addReason(
                "The runs vary too much to rule a gain out. More pairs, or a quieter machine, may show one.");
    }
}

/// One run that hashes results, and tells whether the fix's guard ever lets it act. A cache is filled first.
void Experiment::check(Trial& trial)
{
    if (trial.uses(LiveRemedy::CacheBuilds)) {
        const RunOutcome filling = m_run("filling the cache of builds", boardFor(m_keys, {&trial}, &trial));
        if (!m_check.acceptsEnd(filling, trial))
            return;
    }
    std::unique_ptr<TrialBoard> board = boardFor(m_keys, {&trial}, &trial);
    board->checksResults = true;
    FixTrial& result = trial.result;
    const RunOutcome checking = m_run(fmt::format("checking the results of \"{}\"", result.fix), std::move(board));
    const char* guardReason = countCalls(*checking.board, result);
    if (!m_check.acceptsResults(checking, trial))
        return;
    if (result.appliedCount <= result.declinedCount / kMostDeclinedForEachApplied)
        rejectAsUnapplied(trial, guardReason);
    else if (result.declinedCount > result.appliedCount / kAppliedForNotableDecline)
        trial.addReason(fmt::format("Where its guard left a call as it was, that was mostly because {}.", guardReason));
}

/// One run for each trial that is not settled and one without a fix, in random order. That one is the last outcome.
std::vector<RunOutcome> Experiment::runRound(const std::vector<Trial*>& trials, int pair)
{
    const size_t baseline = trials.size();
    std::vector<size_t> order{baseline};
    for (size_t i = 0; i < trials.size(); ++i) {
        if (!trials[i]->isSettled)
            order.push_back(i);
    }
    std::shuffle(order.begin(), order.end(), m_random);

    std::vector<RunOutcome> runs(baseline + 1);
    const std::string step = fmt::format("timing pair {} of at most {}", pair, m_mostPairs);
    for (const size_t i : order) {
        if (i == baseline)
            runs[i] = m_run(step + ", without a fix", boardFor(m_keys, trials, nullptr));
        else
            runs[i] =
                m_run(fmt::format("{}, \"{}\"", step, trials[i]->result.fix), boardFor(m_keys, trials, trials[i]));
    }
    return runs;
}

void Experiment::time(const std::vector<Trial*>& trials)
{
    std::vector<Timings> without(trials.size());
    std::vector<Timings> with(trials.size());
    for (int pair = 1; pair <= m_mostPairs && !std::ranges::all_of(trials, hasOutcome); ++pair) {
        const std::vector<RunOutcome> runs = runRound(trials, pair);
        const RunOutcome& baseline = runs.back();
        if (!baseline.hasFailed())
            m_baselinesNs.push_back(baseline.wholeNs);
        for (size_t i = 0; i < trials.size(); ++i) {
            Trial& trial = *trials[i];
            if (trial.isSettled || !m_check.acceptsBaseline(baseline, trial) || !m_check.acceptsEnd(runs[i], trial))
                continue;
            without[i].add(baseline, i);
            with[i].add(runs[i], i);
            judgeTimings(without[i], with[i], trial.result);
            trial.isSettled = isTight(*trial.result.part, with[i].wholeNs.size());
        }
    }
}

} // namespace gapline
