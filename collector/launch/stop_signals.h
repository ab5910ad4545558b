#pragma once

// SIGINT, SIGTERM and SIGHUP as requests to stop, so that temporary and unfinished files can be removed first.

namespace gapline {

/// From now on such a signal is only noted. It interrupts a call that blocks, and writes a byte to `wakeFd` if there is
/// one. One that is ignored stays so, as nohup wants. If the process is still there after a second, another ends it.
void catchStopSignals(int wakeFd = -1);

/// The signal that has come, or 0.
int caughtStopSignal();

/// Ends the process as that signal would have.
[[noreturn]] void endByStopSignal();

} // namespace gapline
