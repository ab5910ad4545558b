#include "app/gui/quit_signals.h"

#include "collector/launch/stop_signals.h"

#include <QCoreApplication>
#include <csignal>

namespace gapline {

QuitSignals::QuitSignals() : m_pipe(Pipe::open()), m_notifier(m_pipe.readEnd.get(), QSocketNotifier::Read)
{
    // The pipe is never read, so that it also ends an event loop that starts later.
    QObject::connect(&m_notifier, &QSocketNotifier::activated, [] { QCoreApplication::exit(EXIT_FAILURE); });
    catchStopSignals(m_pipe.writeEnd.get());
    // This makes a limit on file sizes an error of the write. A launched program would inherit SIG_IGN.
    std::signal(SIGXFSZ, [](int) {});
}

QuitSignals::~QuitSignals()
{
    catchStopSignals();
    if (caughtStopSignal() != 0)
        endByStopSignal();
}

} // namespace gapline
