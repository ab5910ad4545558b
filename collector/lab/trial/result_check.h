#pragma once

#include "collector/lab/trial/program_runner.h"
#include "model/store/trials.h"

namespace gapline {

/// What a program gives without any fix, from two runs that hash all that it reads back.
class ResultCheck {
public:
    ResultCheck(RunOutcome first, const RunOutcome& second);

    /// Nothing if the two runs agree in what could be seen of them, and that was not all.
    std::optional<bool> isDeterministic() const;

    /// Sets the trial's outcome, and returns false, if this run with its fix hung, crashed or had another exit status.
    bool acceptsEnd(const RunOutcome& run, FixTrial& trial);

    /// The same for a run that hashes too. It also sets the trial's results.
    bool acceptsResults(const RunOutcome& run, FixTrial& trial);

    /// Whether a further run without a fix ended as the first did. If not, the program is not deterministic.
    bool notesBaseline(const RunOutcome& run);

    /// A sentence for each run that was not accepted. A program's output may be private, so no trial holds it.
    const std::vector<std::string>& lastLines() const { return m_lastLines; }

private:
    RunOutcome m_first;
    bool m_hasSameStatus;
    bool m_hasSameData;
    std::vector<std::string> m_lastLines;
};

/// Appends a sentence to its reason.
void addReason(FixTrial& trial, const std::string& sentence);

} // namespace gapline
