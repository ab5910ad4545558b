#pragma once

// What the tracer does when a thread ends or the process forks.

namespace gapline::inject::tracer {

/// Installs the fork and thread-exit handlers, once. Only the joining thread calls it.
void watchForksAndThreads();

/// Has this thread give back what it holds when it ends.
void watchThisThread();

} // namespace gapline::inject::tracer
