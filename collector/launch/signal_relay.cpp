#include "collector/launch/signal_relay.h"

#include "collector/launch/process.h"

#include <sys/socket.h>

namespace gapline {
namespace {

constexpr timespec kPatience{0, 20'000'000};

int wakeSignal()
{
    return SIGRTMIN + 5;
}

[[noreturn]] void witness(int link)
{
    // It must not keep the caller's pipes open.
    for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (standard != link)
            close(standard);
    }
    for (char signal = 0; read(link, &signal, 1) == 1;) {
        sigset_t one;
        sigemptyset(&one);
        sigaddset(&one, signal);
        const char hasIt = sigtimedwait(&one, nullptr, &kPatience) > 0 ? 1 : 0;
        send(link, &hasIt, 1, MSG_NOSIGNAL);
    }
    _exit(0);
}

} // namespace

SignalRelay::SignalRelay()
{
    sigemptyset(&m_relayed);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, wakeSignal()}) {
        struct sigaction action {};
        if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&m_relayed, signal);
    }
    // A file size limit and a closed stderr become errors that the recorder outlives.
    sigset_t blocked = m_relayed;
    sigaddset(&blocked, SIGXFSZ);
    sigaddset(&blocked, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &blocked, &m_originalMask);
    // If it is ignored, children leave no exit status.
    std::signal(SIGCHLD, SIG_DFL);

    SocketPair link = SocketPair::open();
    m_witnessLink = std::move(link.ours);
    m_witness = fork();
    if (m_witness == 0) {
        m_witnessLink.reset();
        witness(link.theirs.get());
    }
}

SignalRelay::~SignalRelay()
{
    if (m_witness > 0) {
        kill(m_witness, SIGKILL);
        reap(m_witness, true);
    }
}

std::jthread SignalRelay::listen(Handler handler)
{
    return std::jthread([this, handler = std::move(handler)](const std::stop_token& stop) {
        // A signal of its own ends the wait at once.
        const std::stop_callback wake(stop, [self = pthread_self()] { pthread_kill(self, wakeSignal()); });
        while (!stop.stop_requested()) {
            const int signal = sigtimedwait(&m_relayed, nullptr, &kPatience);
            const auto question = static_cast<char>(signal);
            char groupHasIt = 0;
            if (signal > 0 && signal < SIGRTMIN && send(m_witnessLink.get(), &question, 1, MSG_NOSIGNAL) == 1)
                recv(m_witnessLink.get(), &groupHasIt, 1, 0);
            if (signal > 0 && signal != wakeSignal() && !stop.stop_requested())
                handler(signal, groupHasIt != 0);
        }
    });
}

} // namespace gapline
