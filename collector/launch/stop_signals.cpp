#include "collector/launch/stop_signals.h"

#include "collector/wire/clock.h"

#include <atomic>
#include <cerrno>
#include <csignal>
#include <unistd.h>

namespace gapline {
namespace {

/// One request can come as two signals: timeout(1) sends its own to the process, and then to the process's group.
constexpr int64_t kSameRequestNs = 1'000'000'000;
/// What a shell adds to a signal's number.
constexpr int kSignalledStatus = 128;

std::atomic<int> g_stopSignal{0};
std::atomic<int64_t> g_firstStopNs{0};
std::atomic<int> g_stopWakeFd{-1};

void noteStopSignal(int signal)
{
    const int interruptedError = errno;
    const int64_t nowNs = wire::nowNs();
    int64_t firstNs = 0;
    if (g_firstStopNs.compare_exchange_strong(firstNs, nowNs)) {
        g_stopSignal = signal;
        [[maybe_unused]] const ssize_t written = write(g_stopWakeFd, "", 1);
    } else if (nowNs - firstNs > kSameRequestNs) {
        std::signal(signal, SIG_DFL);
        raise(signal);
    }
    errno = interruptedError;
}

} // namespace

void catchStopSignals(int wakeFd)
{
    g_stopWakeFd = wakeFd;
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        struct sigaction action {};
        if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler == SIG_IGN)
            continue;
        action.sa_handler = noteStopSignal;
        // Without SA_RESTART, so that a read from a pipe ends.
        action.sa_flags = 0;
        sigaction(signal, &action, nullptr);
    }
}

int caughtStopSignal()
{
    return g_stopSignal;
}

void endByStopSignal()
{
    std::signal(g_stopSignal, SIG_DFL);
    raise(g_stopSignal);
    _exit(kSignalledStatus + g_stopSignal);
}

} // namespace gapline
