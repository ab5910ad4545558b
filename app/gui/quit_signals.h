#pragma once

#include "collector/wire/file_descriptor.h"

#include <QSocketNotifier>

namespace gapline {

/// Makes SIGINT, SIGTERM and SIGHUP end the event loop, so that destructors remove temporary traces and unfinished
/// files. Its own destructor then ends the process by that signal.
class QuitSignals {
public:
    QuitSignals();
    QuitSignals(const QuitSignals&) = delete;
    QuitSignals& operator=(const QuitSignals&) = delete;
    ~QuitSignals();

private:
    Pipe m_pipe; ///< From the handler, which may not call Qt, to the event loop.
    QSocketNotifier m_notifier;
};

} // namespace gapline
