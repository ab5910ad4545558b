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
    if (const auto reason = static_cast<size_t>(board.unseen.load()); reason != 0 && reason < kGuardReasonTexts.size())
        return kGuardReasonTexts[reason];
    return board.readCount == 0  ? "the program reads nothing back"
           : !isAllHashed(board) ? "not all that the program reads back could be hashed"
                                 : "";
}

} // namespace

void addReason(FixTrial& trial, const std::string& sentence)
{
    trial.reason += (trial.reason.empty() ? "" : " ") + sentence;
}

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

bool ResultCheck::notesBaseline(const RunOutcome& run)
{
    m_hasSameStatus &= run.exitStatus == m_first.exitStatus;
    return !run.hasHung && !run.hasCrashed();
}

bool ResultCheck::acceptsEnd(const RunOutcome& run, FixTrial& trial)
{
    const bool hasFailed = run.hasHung || run.hasCrashed();
    if (!hasFailed && (run.exitStatus == m_first.exitStatus || !m_hasSameStatus))
        return true;
    trial.outcome = hasFailed ? FixTrial::Failed : FixTrial::ChangesResults;
    trial.results = hasFailed ? FixTrial::Unknown : FixTrial::Differ;
    trial.reason =
        fmt::format("With the fix the program {}. Without it, it {}.", run.describeEnd(), m_first.describeEnd());
    if (!run.lastWords.empty())
        m_lastLines.push_back(
            fmt::format(R"(With the fix "{}", the program's last line was "{}".)", trial.fix, run.lastWords));
    return false;
}

bool ResultCheck::acceptsResults(const RunOutcome& run, FixTrial& trial)
{
    if (!acceptsEnd(run, trial))
        return false;
    if (m_hasSameData && m_hasSameStatus && !readSameData(*m_first.board, *run.board)) {
        trial.outcome = FixTrial::ChangesResults;
        trial.results = FixTrial::Differ;
        trial.reason = "With the fix the program reads back other data than in two runs without it. Do not apply it.";
        return false;
    }
    std::string unseen = isDeterministic() == false ? "they differ from run to run without any fix" : "";
    for (const TrialBoard* board : {m_first.board.get(), run.board.get()})
        unseen = unseen.empty() ? whyUnseen(*board) : unseen;
    trial.results = unseen.empty() ? FixTrial::Same : FixTrial::Unknown;
    if (!unseen.empty())
        addReason(trial, fmt::format("The results are unknown, because {}.", unseen));
    return true;
}

} // namespace gapline
