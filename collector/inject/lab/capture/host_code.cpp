#include "collector/inject/lab/capture/host_code.h"

#include "collector/inject/lab/capture/block_writer.h"

#include <csignal>
#include <future>
#include <thread>

namespace gapline::inject::lab {
namespace {

/// How long the driver's thread waits for a callback during the capture. One that is quicker keeps its usual order.
constexpr auto kCallbackGrace = std::chrono::milliseconds(200);
/// How long a step may stand still while a callback runs, and where other code of the program's may be running.
constexpr auto kRunningCallbackPatience = std::chrono::seconds(5);
constexpr auto kUnwatchedCodePatience = std::chrono::seconds(20);
constexpr auto kWatchInterval = std::chrono::milliseconds(20);

constinit std::atomic<bool> g_hasEventCallbacks = false;
constinit std::atomic<bool> g_hasUnwatchedCode = false;
constinit std::atomic<int> g_callbacksOnDriverThreads = 0;

struct ProgramCallback {
    const Loader* loader = nullptr;
    EventCallback function = nullptr;
    void* data = nullptr;
};

/// On a thread that takes none of the program's signals. The future is not valid if there can be no new thread.
std::future<void> startDetached(std::function<void()> work)
{
    std::packaged_task<void()> task(std::move(work));
    std::future<void> done = task.get_future();
    sigset_t all;
    sigset_t original;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &original);
    try {
        std::thread(std::move(task)).detach();
    } catch (const std::system_error&) {
        done = {};
    }
    pthread_sigmask(SIG_SETMASK, &original, nullptr);
    return done;
}

/// False if the callback has not been called.
bool callOnOwnThread(const ProgramCallback& callback, cl_event event, cl_int status)
{
    callBelow<Function::clRetainEvent>(*callback.loader, event);
    const std::future<void> done = startDetached([=] {
        callback.function(event, status, callback.data);
        callBelow<Function::clReleaseEvent>(*callback.loader, event);
    });
    if (done.valid())
        done.wait_for(kCallbackGrace);
    else
        callBelow<Function::clReleaseEvent>(*callback.loader, event);
    return done.valid();
}

void CL_CALLBACK callProgram(cl_event event, cl_int status, void* data)
{
    const std::unique_ptr<ProgramCallback> callback(static_cast<ProgramCallback*>(data));
    const bool isCapturing = session().capture->state == CaptureBoard::State::Capturing;
    // For an earlier status a driver may hold the event's lock, so that the event cannot be retained.
    const bool hasEnded = status <= CL_COMPLETE;
    if (isCapturing && hasEnded && callOnOwnThread(*callback, event, status))
        return;
    ++g_callbacksOnDriverThreads;
    callback->function(event, status, callback->data);
    --g_callbacksOnDriverThreads;
}

} // namespace

cl_int setCallbackBesideCapture(const Loader& loader, cl_event event, cl_int status, EventCallback callback, void* data)
{
    const CaptureBoard::State state = session().capture->state;
    const bool isOver = state == CaptureBoard::State::Done || state == CaptureBoard::State::Refused;
    if (isOver || !callback)
        return callBelow<Function::clSetEventCallback>(loader, event, status, callback, data);
    g_hasEventCallbacks = true;
    auto* const wrapped = new ProgramCallback{&loader, callback, data};
    const cl_int result = callBelow<Function::clSetEventCallback>(loader, event, status, &callProgram, wrapped);
    if (result != CL_SUCCESS)
        delete wrapped;
    return result;
}

void noteUnwatchedHostCode()
{
    g_hasUnwatchedCode = true;
}

bool hasHostCode()
{
    return g_hasEventCallbacks || g_hasUnwatchedCode;
}

bool Watchdog::run(std::function<void()> step)
{
    using Clock = std::chrono::steady_clock;
    if (!hasHostCode()) {
        step();
        return true;
    }
    std::future<void> done = startDetached(std::move(step));
    if (!done.valid())
        throw Refusal("there is no room for another thread");

    uint64_t seenProgress = m_progress;
    Clock::time_point stillSince = Clock::now();
    Clock::time_point callbackSince = stillSince;
    while (done.wait_for(kWatchInterval) != std::future_status::ready) {
        const Clock::time_point now = Clock::now();
        if (const uint64_t progress = m_progress; std::exchange(seenProgress, progress) != progress)
            stillSince = callbackSince = now;
        if (g_callbacksOnDriverThreads == 0)
            callbackSince = now;
        const bool isHeldByCallback = now - callbackSince > kRunningCallbackPatience;
        const bool mayBeHeld = g_hasUnwatchedCode && now - stillSince > kUnwatchedCodePatience;
        if (isHeldByCallback || mayBeHeld) {
            m_isGivenUp = true;
            return false;
        }
    }
    done.get();
    return true;
}

void Watchdog::proceed()
{
    throwIfGivenUp();
    ++m_progress;
}

void Watchdog::throwIfGivenUp() const
{
    if (m_isGivenUp)
        throw Refusal("it was given up");
}

} // namespace gapline::inject::lab
