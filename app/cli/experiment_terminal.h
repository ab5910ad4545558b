#pragma once

#include "collector/record/run/run.h"

#include <chrono>

namespace gapline {

/// What `try` and `compare --commands` show and ask while they run.
class ExperimentTerminal {
public:
    /// Takes the news and the progress of runs with these options.
    explicit ExperimentTerminal(RecordOptions& options);
    ExperimentTerminal(const ExperimentTerminal&) = delete;
    ExperimentTerminal& operator=(const ExperimentTerminal&) = delete;
    ~ExperimentTerminal() { clear(); }

    /// Runs the experiment. If that needs consent and the user gives it, it starts again with side effects allowed.
    /// Throws Error if the user declines, or if there is no terminal to ask on.
    void runWithConsent(RepeatOptions& repeat, const Job& job, const std::function<void()>& experiment);

private:
    /// One line that changes on a terminal. In a log, a line every ten seconds.
    void show(const std::string& step);
    void clear() const;

    bool m_isTerminal = isatty(STDERR_FILENO);
    std::chrono::steady_clock::time_point m_shownAt;
};

} // namespace gapline
