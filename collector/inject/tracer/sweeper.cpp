#include "collector/inject/tracer/sweeper.h"

#include "collector/inject/tracer/pending.h"
#include "collector/wire/futex.h"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace gapline::inject::tracer {
namespace {

/// A queue that is not emptied for this long, or for `kPauseNs`, is read. At twice as many the program waits for that,
/// which bounds the events that the tracer holds.
constexpr uint32_t kEnqueuesBetweenSweeps = 1024;
/// Where a query is slow while the queue is at work, as on NVIDIA, events are left for the wait that empties it.
constexpr uint32_t kEnqueuesBetweenLateSweeps = 128 * 1024;
constexpr int64_t kNsPerLateCommand = 300'000; // Fifty times what reading one early costs.
constexpr int64_t kPauseNs = 100'000'000;
constexpr int64_t kLeastPauseNs = 100'000;
constexpr int64_t kNsPerListedCommand = 20'000; // Keeps sweeps of a long out-of-order list a small share of the run.
constexpr int64_t kIdleLifeNs = 1'000'000'000;
/// The program stops waiting for a sweeper whose query the driver has held for this long.
constexpr int64_t kBlockedAfterNs = 500'000;
constexpr int64_t kSpinningAfterNs = 200'000'000;
constexpr uint32_t kMaxSweepers = 8;

/// There is one, unless the program awaits a destructor: then a queue that blocks its sweeper must not hold up others.
struct Sweeper {
    std::atomic<bool> isTaken;
    Relaxed<pid_t> tid;
    Relaxed<int64_t> askingSinceNs; ///< Zero while it rests.
};

enum class Life : uint8_t { Running, LastSweep, Over };

constinit std::array<Sweeper, kMaxSweepers> g_sweepers{};
constinit std::atomic<uint32_t> g_sweeperCount{0};
constinit std::atomic<uint32_t> g_requests{0};
constinit std::atomic<uint32_t> g_answers{0}; ///< The request that the last sweep began with.
constinit std::atomic<int64_t> g_hurriedNs{0};
constinit std::atomic<Life> g_life{Life::Running};
[[gnu::tls_model("initial-exec")]] constinit thread_local Sweeper* t_sweeper = nullptr;

bool mayAsk()
{
    t_sweeper->askingSinceNs.set(wire::nowNs());
    return g_life.load() != Life::Over;
}

/// A queue that its program waits for now and then is left alone, since questions cost the driver time.
int64_t patienceWith(Queue& queue)
{
    PendingList& list = queue.pending;
    const uint32_t size = list.size.load(std::memory_order_relaxed);
    const bool isGrowing = size != list.seenCount.get();
    list.seenCount.set(size);
    return std::max({kPauseNs, queue.outOfOrder.get() ? list.unfinishedCount.get() * kNsPerListedCommand : 0,
                     queue.readsLate.get() && isGrowing ? size * kNsPerLateCommand : 0});
}

void sweep(Queue& queue, bool isHurried)
{
    PendingList& list = queue.pending;
    const bool isDue =
        isHurried || list.isSweepAsked.load() || wire::nowNs() - list.busySinceNs.get() >= patienceWith(queue);
    if (!(isDue || list.isProbeAsked.load()) || list.size.load(std::memory_order_relaxed) == 0 ||
        list.isBeingSwept.exchange(true))
        return;
    list.isProbeAsked.store(false);
    uint32_t size = list.size.load(std::memory_order_relaxed);
    if (isDue) {
        list.isSweepAsked.store(false);
        size -= std::min(size, readFinished(queue, mayAsk));
    }
    list.unfinishedCount.set(size);
    if (!isDue)
        probeProgress(queue, mayAsk);
    t_sweeper->askingSinceNs.set(0);
    list.busySinceNs.set(wire::nowNs());
    list.isBeingSwept.store(false);
}

void startSweepers(uint32_t wanted);

void* runSweeper(void* self)
{
    t_sweeper = static_cast<Sweeper*>(self);
    t_sweeper->tid.set(gettid());
    t_thread.isTracers = true;
    prctl(PR_SET_NAME, "gapline");
    for (int64_t busyNs = wire::nowNs(); g_life.load() != Life::Over && wire::nowNs() - busyNs < kIdleLifeNs;) {
        const uint32_t number = g_requests.load();
        const int64_t startNs = wire::nowNs();
        // After a hurry the pauses grow, so a destructor is late by at most a quarter of the time that it is awaited.
        const int64_t pauseNs = std::clamp((startNs - g_hurriedNs.load()) / 4, kLeastPauseNs, kPauseNs);
        for (Queue* queue = firstQueue(); queue; queue = queue->next)
            sweep(*queue, pauseNs < kPauseNs);
        g_answers.store(number);
        wire::wake(g_answers);

        const int64_t endNs = wire::nowNs();
        const bool isBusy = busyQueueCount() > 0;
        busyNs = isBusy ? endNs : busyNs;
        if (g_life.load() != Life::Running && number == g_requests.load())
            break;
        const int64_t restNs = isBusy ? std::clamp(4 * (endNs - startNs), pauseNs, kPauseNs) : kPauseNs;
        wire::awaitChange(g_requests, number, {0, restNs});
    }
    t_sweeper->isTaken.store(false);
    --g_sweeperCount;
    wire::wake(g_answers);
    // An enqueue may have counted on this thread just now.
    if (busyQueueCount() > 0)
        startSweepers(1);
    return nullptr;
}

bool isAsleep(pid_t tid)
{
    std::array<char, 64> text{};
    snprintf(text.data(), text.size(), "/proc/self/task/%d/stat", tid);
    // Raw calls, which are no cancellation points.
    const long fd = syscall(SYS_openat, AT_FDCWD, text.data(), O_RDONLY | O_CLOEXEC);
    const bool isRead = fd >= 0 && syscall(SYS_read, fd, text.data(), text.size() - 1) > 0;
    if (fd >= 0)
        syscall(SYS_close, fd);
    return !isRead || strstr(text.data(), ") S ");
}

/// One that is only waiting for a core is not.
bool isAnySweeperBlocked()
{
    return std::any_of(g_sweepers.begin(), g_sweepers.end(), [](const Sweeper& sweeper) {
        const int64_t sinceNs = sweeper.askingSinceNs.get();
        const int64_t ns = sinceNs != 0 ? wire::nowNs() - sinceNs : 0;
        return ns > kSpinningAfterNs || (ns > kBlockedAfterNs && isAsleep(sweeper.tid.get()));
    });
}

template <class IsDone>
void awaitSweepers(IsDone isDone)
{
    for (uint32_t answer = g_answers.load(); !isDone(answer) && g_sweeperCount.load() > 0 && !isAnySweeperBlocked();
         answer = g_answers.load())
        wire::awaitChange(g_answers, answer, {0, kBlockedAfterNs / 2});
}

void askFor(Queue* only)
{
    for (Queue* queue = only ? only : firstQueue(); queue; queue = only ? nullptr : queue->next)
        queue->pending.isSweepAsked.store(queue->pending.size.load(std::memory_order_relaxed) != 0);
}

/// Exit handlers run in reverse order, so this one runs before the driver's own. No sweeper calls the driver after it.
void finishSweeping()
{
    const KeepErrno keep;
    const int64_t startNs = wire::nowNs();
    const bool isBusy = sweepNow();
    g_life.store(Life::LastSweep);
    wire::changeAndWake(g_requests);
    if (!t_sweeper)
        awaitSweepers([](uint32_t) { return false; });
    g_life.store(Life::Over);
    if (isBusy)
        emitTracerSpan(wire::TracerWork::ReadStamps, startNs);
}

void startSweepers(uint32_t wanted)
{
    static constinit std::atomic<bool> watchesExit{false};
    if (!watchesExit.exchange(true))
        atexit(finishSweeping);

    const KeepErrno keep;
    for (Sweeper& sweeper : std::span(g_sweepers).first(std::min(wanted, kMaxSweepers))) {
        if (g_life.load() != Life::Running || sweeper.isTaken.exchange(true))
            continue;
        // The program's signals are for its own threads. A fault has to reach its handler, though.
        sigset_t blocked;
        sigset_t before;
        sigfillset(&blocked);
        for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGSYS})
            sigdelset(&blocked, fault);
        pthread_sigmask(SIG_SETMASK, &blocked, &before);
        pthread_attr_t attributes;
        pthread_attr_init(&attributes);
        pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
        // The next large buffer tends to end where this stack begins. With a guard page there, a CPU kernel that
        // reads a little past its buffer would crash only when traced.
        pthread_attr_setguardsize(&attributes, 0);
        ++g_sweeperCount;
        if (pthread_t thread; pthread_create(&thread, &attributes, runSweeper, &sweeper) != 0) {
            --g_sweeperCount;
            sweeper.isTaken.store(false);
        }
        pthread_attr_destroy(&attributes);
        pthread_sigmask(SIG_SETMASK, &before, nullptr);
    }
}

} // namespace

bool tendSweeper(Queue& queue)
{
    if (g_sweeperCount.load() == 0 && g_life.load(std::memory_order_relaxed) == Life::Running) [[unlikely]] {
        startSweepers(1);
        return true;
    }
    if (readProbed(queue))
        return true;
    // An out-of-order list is read whole, so it is read less often as it grows.
    PendingList& list = queue.pending;
    const uint32_t left = list.unfinishedCount.get();
    const uint32_t step = std::max(queue.readsLate.get() ? kEnqueuesBetweenLateSweeps : kEnqueuesBetweenSweeps,
                                   queue.outOfOrder.get() ? left : 0);
    const uint32_t size = list.size.load(std::memory_order_relaxed);
    if (size < left + step) [[likely]]
        return false;
    if (size >= left + 2 * step && (size - left) % step == 0)
        return sweepNow(&queue);
    if (list.isSweepAsked.load() || list.isProbeAsked.load() || list.isBeingSwept.load())
        return false;
    const KeepErrno keep;
    (queue.outOfOrder.get() || queue.shared.get() ? list.isSweepAsked : list.isProbeAsked).store(true);
    wire::changeAndWake(g_requests);
    return true;
}

bool askForSweep(Queue& queue)
{
    PendingList& list = queue.pending;
    if (list.size.load(std::memory_order_relaxed) == 0 || list.isSweepAsked.exchange(true))
        return false;
    const KeepErrno keep;
    wire::changeAndWake(g_requests);
    return true;
}

bool sweepNow(Queue* only)
{
    if ((only ? only->pending.size.load(std::memory_order_relaxed) : busyQueueCount()) == 0 || t_sweeper)
        return false;
    const KeepErrno keep;
    askFor(only);
    const uint32_t number = wire::changeAndWake(g_requests);
    awaitSweepers([number](uint32_t answer) { return static_cast<int32_t>(answer - number) >= 0; });
    return true;
}

void hurrySweeper()
{
    const uint32_t count = busyQueueCount();
    if (count == 0)
        return;
    const KeepErrno keep;
    g_hurriedNs.store(wire::nowNs());
    startSweepers(count);
    wire::changeAndWake(g_requests);
}

void forgetSweepers()
{
    for (Sweeper& sweeper : g_sweepers) {
        sweeper.isTaken.store(false);
        sweeper.askingSinceNs.set(0);
    }
    g_sweeperCount.store(0);
    t_sweeper = nullptr;
}

} // namespace gapline::inject::tracer
