#include "app/cli/terminal_job.h"

#include <atomic>
#include <csignal>
#include <unistd.h>
#include <utility>

namespace gapline {
namespace {

std::atomic<int> g_signal{0};

} // namespace

TerminalJob::TerminalJob()
{
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        // Without SA_RESTART, so that a read from a pipe ends. A second signal acts as usual.
        struct sigaction action {};
        if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler == SIG_IGN)
            continue;
        action.sa_handler = [](int number) { g_signal = number; };
        action.sa_flags = static_cast<int>(SA_RESETHAND);
        sigaction(signal, &action, nullptr);
    }
    // These become errors of a write, after which the files are cleaned up too.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);

    stop = m_source.get_token();
    m_listener = std::jthread([this](const std::stop_token& end) {
        while (!end.stop_requested() && g_signal == 0)
            std::this_thread::sleep_for(std::chrono::milliseconds(5));
        if (g_signal != 0)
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

void TerminalJob::resignal()
{
    raise(g_signal);
    _exit(128 + g_signal);
}

} // namespace gapline
