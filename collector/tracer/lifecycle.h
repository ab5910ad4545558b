#pragma once

// What the tracer does when a thread ends, the process forks or the process exits.

namespace gapline::tracer {

/// Installs the fork and thread-exit handlers, once. Only the joining thread calls it.
void watchForksAndThreads();

/// Has this thread give back what it holds when it ends.
void watchThisThread();

/// Has exit read the stamps of finished commands. Call it after the driver is up: exit handlers run in reverse
/// order, so this one then runs before the driver's own.
void watchExit();

} // namespace gapline::tracer
