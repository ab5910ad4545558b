#pragma once

#include "collector/lab/trial/program_runner.h"
#include "collector/lab/trial/trial.h"

namespace gapline {

/// What a program gives without any fix, from two runs that hash all that it reads back.
class ResultCheck {
public:
    ResultCheck(RunOutcome first, const RunOutcome& second);

    /// Nothing if the two runs agree in what could be seen of them, and that was not all.
    std::optional<bool> isDeterministic() const;

    // Each of these returns false, and settles the trial with the reason, unless the run is acceptable.

    /// A run with the fix must not hang, crash or have another exit status.
    bool acceptsEnd(const RunOutcome& run, Trial& trial);
    /// One that hashes must also read back the same data. This sets the trial's results too.
    bool acceptsResults(const RunOutcome& run, Trial& trial);
    /// A further run without a fix must not hang or crash. Another exit status shows that the program is not
    /// deterministic.
    bool acceptsBaseline(const RunOutcome& run, Trial& trial);

    /// A sentence for each run that was not accepted. A program's output may be private, so no trial holds it.
    const std::vector<std::string>& lastLines() const { return m_lastLines; }

private:
    RunOutcome m_first;
    bool m_hasSameStatus;
    bool m_hasSameData;
    std::vector<std::string> m_lastLines;
};

} // namespace gapline
