#include "collector/lab/trial/contest.h"

#include "collector/lab/trial/gain.h"
#include "model/base/statistics.h"
#include "model/base/text.h"

namespace gapline {
namespace {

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

void judgeTimings(const Timings& without, const Timings& with, FixTrial& trial)
{
    trial.runs = std::ssize(with.wholeNs);
    trial.isInLoop = without.hasLoops && with.hasLoops;
    trial.whole = estimateGain(without.wholeNs, with.wholeNs);
    trial.part = trial.isInLoop ? estimateGain(without.loopNs, with.loopNs) : trial.whole;
    trial.guardNs = median(with.guardNs);
    trial.outcome = judgeGain(*trial.part, *trial.whole);
}

/// Returns the commonest reason for declining.
const char* countCalls(const TrialBoard& board, FixTrial& trial)
{
    trial.appliedCount = std::max<int64_t>(0, static_cast<int64_t>(board.appliedCount));
    size_t commonest = 0;
    for (size_t i = 1; i < kGuardReasonTexts.size(); ++i) {
        trial.declinedCount += static_cast<int64_t>(board.declinedCounts[i]);
        commonest = board.declinedCounts[i] > board.declinedCounts[commonest] ? i : commonest;
    }
    return kGuardReasonTexts[commonest];
}

} // namespace

Contest::Contest(ProgramRunner& runner, const SiteKeys& keys, ResultCheck& check, int64_t limitNs,
                 std::function<void(const std::string&)> announce)
    : m_runner(runner), m_keys(keys), m_check(check), m_limitNs(limitNs), m_announce(std::move(announce))
{
}

void Contest::check(Contender& contender)
{
    FixTrial& trial = contender.trial;
    const auto newBoard = [&] { return m_keys.boardFor(std::array{&std::as_const(contender.plan)}, &contender.plan); };
    std::unique_ptr<TrialBoard> board = newBoard();
    if (board->watched & bitOf(LiveRemedy::CacheBuilds)) {
        m_announce("filling the cache of builds");
        if (!(contender.isRunning = m_check.acceptsEnd(m_runner.run(newBoard(), m_limitNs), trial)))
            return;
    }
    m_announce(fmt::format("checking the results of \"{}\"", trial.fix));
    board->checksResults = true;
    const RunOutcome run = m_runner.run(std::move(board), m_limitNs);
    const char* reason = countCalls(*run.board, trial);
    if (!(contender.isRunning = m_check.acceptsResults(run, trial)))
        return;
    // A time for so few calls would pass for that of the fix.
    if (trial.appliedCount <= trial.declinedCount / 20) {
        contender.isRunning = false;
        trial.results = FixTrial::Unknown;
        trial.reason = trial.declinedCount > 0 ? fmt::format("Its guard left {}every call as it was: {}.",
                                                             trial.appliedCount > 0 ? "nearly " : "", reason)
                                               : "No call at its sites was of a kind that it can change.";
    } else if (trial.declinedCount > trial.appliedCount / 4) {
        addReason(trial, fmt::format("Where its guard left a call as it was, that was mostly because {}.", reason));
    }
}

void Contest::time(const std::vector<Contender*>& contenders, int mostPairs)
{
    std::vector<const PlannedFix*> plans;
    plans.reserve(contenders.size());
    for (const Contender* contender : contenders)
        plans.push_back(&contender->plan);
    const size_t baseline = contenders.size();
    std::vector<Timings> without(contenders.size());
    std::vector<Timings> with(contenders.size());

    for (int pair = 1; pair <= mostPairs; ++pair) {
        std::vector<size_t> order{baseline};
        for (size_t i = 0; i < contenders.size(); ++i) {
            if (contenders[i]->isRunning)
                order.push_back(i);
        }
        if (order.size() == 1)
            break;
        std::shuffle(order.begin(), order.end(), m_random);
        std::vector<RunOutcome> runs(baseline + 1);
        for (const size_t i : order) {
            m_announce(fmt::format("timing pair {} of at most {}, {}", pair, mostPairs,
                                   i == baseline ? "without a fix" : fmt::format("\"{}\"", contenders[i]->trial.fix)));
            runs[i] = m_runner.run(m_keys.boardFor(plans, i == baseline ? nullptr : plans[i]), m_limitNs);
        }
        const bool hasBaseline = m_check.notesBaseline(runs[baseline]);
        if (hasBaseline)
            m_baselinesNs.push_back(runs[baseline].wholeNs);
        std::erase(order, baseline);
        for (const size_t i : order) {
            FixTrial& trial = contenders[i]->trial;
            if (!hasBaseline) {
                trial.outcome = FixTrial::Failed;
                trial.reason = fmt::format("In one run without any fix, the program {}.", runs[baseline].describeEnd());
            }
            if (!hasBaseline || !m_check.acceptsEnd(runs[i], trial)) {
                trial.part = trial.whole = std::nullopt;
                contenders[i]->isRunning = false;
                continue;
            }
            without[i].add(runs[baseline], i);
            with[i].add(runs[i], i);
            judgeTimings(without[i], with[i], trial);
            contenders[i]->isRunning = !isTight(*trial.part, with[i].wholeNs.size());
        }
    }
    for (Contender* contender : contenders) {
        if (FixTrial& trial = contender->trial; trial.outcome == FixTrial::NoGain && contender->isRunning)
            addReason(trial,
                      "The runs vary too much to rule a gain out. More pairs, or a quieter machine, may show one.");
    }
}

} // namespace gapline
