#pragma once

#include "model/base/job.h"

#include <chrono>
#include <thread>

namespace gapline {

/// A Job that Ctrl-C, SIGTERM and SIGHUP cancel, so that temporary and half-written files are removed, and that shows
/// its progress on a terminal if it takes a while. Make it before any thread is started.
class TerminalJob : public Job {
public:
    TerminalJob();
    ~TerminalJob();

    /// Removes the line of progress, before other output.
    void clear();

private:
    std::stop_source m_source;
    std::chrono::steady_clock::time_point m_shownAt = std::chrono::steady_clock::now();
    bool m_isShown = false;
    std::jthread m_listener;
};

} // namespace gapline
