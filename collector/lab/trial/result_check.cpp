#include "collector/lab/trial/result_check.h"

namespace gapline {
namespace {

bool isAllHashed(const TrialBoard& board)
{
    return board.hashedCount == board.readCount;
}

bool readSameData(const TrialBoard& a, const TrialBoard& b)
{
    return a.readCount == b.readCount && (!isAllHashed(a) || !isAllHashed(b) || a.hash == b.hash);
}

/// Empty if a run's results were all seen.
std::string whyUnseen(const TrialBoard& board)
{
    const auto reason = static_cast<size_t>(board.unseen.load());
    if (reason != 0 && reason < kGuardReasonTexts.size())
        return kGuardReasonTexts[reason];
    if (board.readCount == 0)
        return "the program reads nothing back";
    if (!isAllHashed(board))
        return "not all that the program reads back could be hashed";
    return {};
}

/// Any times that it has no longer count.
void reject(Trial& trial, FixTrial::Outcome outcome, std::string reason)
{
    trial.isSettled = true;
    trial.result.outcome = outcome;
    trial.result.reason = std::move(reason);
    trial.result.part.reset();
    trial.result.whole.reset();
}

} // namespace

ResultCheck::ResultCheck(RunOutcome first, const RunOutcome& second)
    : m_first(std::move(first)), m_hasSameStatus(m_first.exitStatus == second.exitStatus),
      m_hasSameData(readSameData(*m_first.board, *second.board))
{
}

std::optional<bool> ResultCheck::isDeterministic() const
{
    if (!m_hasSameStatus || !m_hasSameData)
        return false;
    return whyUnseen(*m_first.board).empty() ? std::optional(true) : std::nullopt;
}

bool ResultCheck::acceptsBaseline(const RunOutcome& run, Trial& trial)
{
    m_hasSameStatus &= run.exitStatus == m_first.exitStatus;
    if (run.hasFailed())
        reject(trial, FixTrial::Failed, fmt::format("In one run without any fix, the program {}.", run.describeEnd()));
    return !run.hasFailed();
}

bool ResultCheck::acceptsEnd(const RunOutcome& run, Trial& trial)
{
    const bool changesStatus = m_hasSameStatus && run.exitStatus != m_first.exitStatus;
    if (!run.hasFailed() && !changesStatus)
        return true;
    reject(trial, run.hasFailed() ? FixTrial::Failed : FixTrial::ChangesResults,
           fmt::format("With the fix the program {}. Without it, it {}.", run.describeEnd(), m_first.describeEnd()));
    trial.result.results = run.hasFailed() ? FixTrial::Unknown : FixTrial::Differ;
    if (!run.lastWords.empty())
        m_lastLines.push_back(
            fmt::format(R"(With the fix "{}", the program's last line was "{}".)", trial.result.fix, run.lastWords));
    return false;
}

bool ResultCheck::acceptsResults(const RunOutcome& run, Trial& trial)
{
    if (!acceptsEnd(run, trial))
        return false;
    const bool repeats = m_hasSameData && m_hasSameStatus;
    if (repeats && !readSameData(*m_first.board, *run.board)) {
        reject(trial, FixTrial::ChangesResults,
               "With the fix the program reads back other data than in two runs without it. Do not apply it.");
        trial.result.results = FixTrial::Differ;
        return false;
    }
    std::string unseen = repeats ? whyUnseen(*m_first.board) : "they differ from run to run without any fix";
    if (unseen.empty())
        unseen = whyUnseen(*run.board);
    if (unseen.empty())
        trial.result.results = FixTrial::Same;
    else
        trial.addReason(fmt::format("The results are unknown, because {}.", unseen));
    return true;
}

} // namespace gapline
