#include "app/cli/terminal_job.h"

#include "collector/launch/stop_signals.h"

#include <csignal>
#include <unistd.h>
#include <utility>

namespace gapline {

TerminalJob::TerminalJob()
{
    catchStopSignals();
    // These become errors of a write, after which the files are cleaned up too.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);

    stop = m_source.get_token();
    m_listener = std::jthread([this](const std::stop_token& end) {
        while (!end.stop_requested() && caughtStopSignal() == 0)
            std::this_thread::sleep_for(std::chrono::milliseconds(5));
        if (caughtStopSignal() != 0)
            m_source.request_stop();
    });
    if (!isatty(STDERR_FILENO))
        return;
    onProgress = [this](const char* stage, double share) {
        const auto now = std::chrono::steady_clock::now();
        if (now - m_shownAt < std::chrono::milliseconds(m_isShown ? 100 : 700))
            return;
        m_shownAt = now;
        m_isShown = true;
        fprintf(stderr, "\r%s: %.0f%%\x1b[K", stage, 100 * share);
    };
}

TerminalJob::~TerminalJob()
{
    clear();
}

void TerminalJob::clear()
{
    if (std::exchange(m_isShown, false))
        fputs("\r\x1b[K", stderr);
}

} // namespace gapline
