#pragma once

// A capture waits inside the program's enqueue, where the program may hold a lock. If the driver then runs code of the
// program's that needs this lock, neither can go on. This file keeps that from hanging the program.

#include "collector/inject/lab/call.h"

#include <atomic>
#include <functional>
#include <memory>

namespace gapline::inject::lab {

using EventCallback = void(CL_CALLBACK*)(cl_event, cl_int, void*);

/// As clSetEventCallback. A callback that blocks during the capture does not hold up the driver's thread.
cl_int setCallbackBesideCapture(const Loader& loader, cl_event event, cl_int status, EventCallback callback,
                                void* data);

/// The program has given the driver code to run that cannot be watched, such as a native kernel or a destructor.
void noteUnwatchedHostCode();

/// Whether the driver may run any code of the program's.
bool hasHostCode();

/// Runs the steps of a capture, and gives one up if the program's own code seems to hold it up.
class Watchdog {
public:
    /// False if it was given up. The step then runs on until its next `proceed`, so it must own all that it uses.
    bool run(std::function<void()> step);

    /// A step calls this between its waits. Throws Refusal if it has been given up.
    void proceed();
    /// The same in a wait that polls, which is no progress.
    void throwIfGivenUp() const;

private:
    std::atomic<uint64_t> m_progress = 0;
    std::atomic<bool> m_isGivenUp = false;
};

} // namespace gapline::inject::lab
