#include "tests/fakes/fake_device.h"

#include "collector/launch/host_clock.h"
#include "collector/wire/clock.h"

#include <csignal>
#include <string>
#include <thread>

namespace fake {
namespace {

using gapline::wire::nowNs;

enum Stamp : size_t { Queued, Submit, Start, End };

constexpr int64_t kEpochNs = 1'800'000'000'000'000'000;
constexpr int64_t kHourNs = 3'600'000'000'000;
constexpr int64_t kInverseDrift = 125'000;
constexpr int64_t kLaunchLatencyNs = 2000;
constexpr int64_t kEarlyNs = 50'000;
constexpr int64_t kRunNs = 20'000;
constexpr int64_t kBytesPerNs = 10;

std::atomic<int> g_eventCount{0};
std::atomic<int> g_peakEventCount{0};
std::atomic<int> g_kernelCount{0};

void waitUntil(int64_t ns)
{
    std::this_thread::sleep_for(std::chrono::nanoseconds(ns - nowNs() - 1'000'000));
    // To yield here would make every wait end a time slice late on a busy machine.
    while (nowNs() < ns) {
    }
}

} // namespace

bool plays(std::string_view word)
{
    const char* script = getenv("GAPLINE_FAKE");
    return script && (' ' + std::string(script) + ' ').find(' ' + std::string(word) + ' ') != std::string::npos;
}

Event::Event()
{
    g_peakEventCount = std::max(g_peakEventCount.load(), ++g_eventCount);
}

Event::~Event()
{
    --g_eventCount;
    if (buffer)
        release(buffer);
}

void release(Buffer* buffer)
{
    if (--buffer->references != 0)
        return;
    if (buffer->destructor)
        buffer->destructor(reinterpret_cast<cl_mem>(buffer), buffer->data);
    delete buffer;
}

int peakEventCount()
{
    return g_peakEventCount;
}

void release(Event* event)
{
    if (--event->references == 0)
        delete event;
}

bool Event::isComplete() const
{
    const std::lock_guard lock(queue->mutex);
    return hostNs[End] != 0 && nowNs() >= hostNs[End];
}

void Event::wait()
{
    queue->flush();
    waitUntil(hostNs[End]);
}

cl_ulong Event::stamp(size_t which) const
{
    static const bool kHasScript = getenv("GAPLINE_FAKE") && std::string_view(getenv("GAPLINE_FAKE")) != "instant";
    int64_t ns = hostNs[std::min<size_t>(which, End)];
    if (!kHasScript)
        return static_cast<cl_ulong>(ns);

    if (plays("placeholders"))
        return which;
    if (kernelNumber > 0 && which == End && plays("children"))
        ns -= 3 * kRunNs / 4;
    if (kernelNumber > 0 && which >= Start && plays("two-clocks"))
        ns += kHourNs;
    if (kernelNumber > 0 && which >= Start && plays("rocm")) {
        static const int64_t kSuspendedNs = gapline::suspendedNs();
        ns += kSuspendedNs;
    }
    if (plays("early-write"))
        waitUntil(hostNs[End] + kEarlyNs);
    const bool isFaulty = kernelNumber > 0 && kernelNumber % 5 == 0;
    if (type == CL_COMMAND_UNMAP_MEM_OBJECT && plays("unmap-crash"))
        raise(SIGSEGV);
    if ((isFaulty && plays("all-zero")) ||
        ((type == CL_COMMAND_BARRIER || type == CL_COMMAND_UNMAP_MEM_OBJECT) && which <= Submit && plays("nvidia")) ||
        ((type == CL_COMMAND_BARRIER || type == CL_COMMAND_MARKER) && which == Queued && plays("intel")))
        return 0;
    if (isFaulty && which == End && plays("absurd-end"))
        return 0xFFFF'FFFF'FFFF'0000;
    if (isFaulty && which == Submit && plays("start-before-submit"))
        ns = hostNs[Start] + 100;
    if (isFaulty && which == End && plays("end-before-start"))
        ns = hostNs[Start] - 100;
    if (type == CL_COMMAND_WRITE_BUFFER && which == End && plays("early-write"))
        ns += kEarlyNs;
    if (plays("nvidia"))
        ns += kEpochNs + ns / kInverseDrift;
    return static_cast<cl_ulong>(kernelNumber >= 10 && plays("jump") ? ns - kHourNs : ns);
}

Event* Queue::enqueue(cl_command_type type, size_t bytes)
{
    static const bool kIsLazy = plays("lazy");
    auto* event = new Event;
    event->queue = this;
    event->type = type;
    event->isProfiled = properties & CL_QUEUE_PROFILING_ENABLE;
    event->bytes = static_cast<int64_t>(bytes);
    event->kernelNumber = type == CL_COMMAND_NDRANGE_KERNEL ? ++g_kernelCount : 0;
    event->hostNs[Queued] = nowNs();
    ++event->references;
    {
        const std::lock_guard lock(mutex);
        unsubmitted.push_back(event);
    }
    if (!kIsLazy)
        flush();
    return event;
}

void Queue::flush()
{
    static const bool kIsInstant = plays("instant");
    static const int64_t kKernelNs = plays("slow") ? 300'000'000 : plays("millisecond") ? 1'000'000 : kRunNs;
    static const bool kIsBatch = plays("batch");
    static const bool kQueuesLate = plays("late-queued");
    const std::lock_guard lock(mutex);
    const int64_t submitNs = nowNs();
    for (Event* event : unsubmitted) {
        if (event->type != CL_COMMAND_UNMAP_MEM_OBJECT || !plays("nvidia")) {
            lastStartNs = std::max(freeAtNs, submitNs + (kIsInstant ? 0 : kLaunchLatencyNs));
            freeAtNs =
                lastStartNs +
                (kIsInstant ? 0 : std::max(event->kernelNumber > 0 ? kKernelNs : kRunNs, event->bytes / kBytesPerNs));
        }
        event->hostNs = {kQueuesLate ? submitNs : event->hostNs[Queued], submitNs, lastStartNs, freeAtNs};
    }
    const std::array<int64_t, 4> first = unsubmitted.empty() ? std::array<int64_t, 4>{} : unsubmitted.front()->hostNs;
    for (Event* event : unsubmitted) {
        if (kIsBatch)
            event->hostNs = {first[Queued], submitNs, first[Start], freeAtNs};
        release(event);
    }
    unsubmitted.clear();
}

void Queue::finish()
{
    flush();
    std::unique_lock lock(mutex);
    const int64_t untilNs = freeAtNs;
    lock.unlock();
    waitUntil(untilNs);
}

} // namespace fake
