#pragma once

// Command queues. The tracer turns their profiling on, and answers the program as if it had not.

#include "collector/inject/core/support.h"
#include "collector/inject/tracer/call.h"
#include "collector/inject/tracer/timing_policy.h"

namespace gapline::inject::tracer {

/// Only then can a kernel have children, and its COMPLETE differ from its END.
inline constinit std::atomic<bool> g_hasDeviceQueue{false};

struct Pending;

/// The commands of one queue whose stamps are still to be read. Only pending.cpp and sweeper.cpp look inside.
struct PendingList {
    std::atomic<Pending*> inbox{}; ///< Enqueues push here without a lock, newest first.
    std::atomic<uint32_t> size{};
    Relaxed<int64_t> busySinceNs;      ///< When it was last empty, or swept.
    Relaxed<uint32_t> unfinishedCount; ///< What that sweep left.
    Relaxed<uint32_t> seenCount;       ///< Its size when the sweeper last passed.
    std::atomic<bool> isSweepAsked{};
    std::atomic<bool> isBeingSwept{};
    std::atomic<bool> isProbeAsked{};
    /// What a probe has found to be over, for the program's thread to read: this command and those before it.
    std::atomic<ObjectId> overThrough{};
    Relaxed<int64_t> overByNs;
    SpinLock lock;
    Pending* oldest = nullptr;
    Pending* newest = nullptr;
};

using QueueProperties = std::array<cl_queue_properties, 33>;

struct Queue {
    static constexpr int32_t kSwitching = 1 << 30; ///< In `enqueuers`.

    Relaxed<ObjectId> id;
    Relaxed<ObjectId> deviceId;
    Relaxed<cl_device_id> device;
    Relaxed<bool> profiles;
    Relaxed<bool> hidesProfiling;
    Relaxed<bool> canSwitch; ///< Its driver lets profiling be turned off and on between two commands.
    Relaxed<bool> isSwitchedOff;
    /// Timestamps cost seven times as much to read before a wait has emptied the queue, so they are left for that.
    Relaxed<bool> readsLate;
    std::atomic<int32_t> enqueuers; ///< Where it can, the threads that are in an enqueue.
    Relaxed<cl_command_queue> key;
    QueueForecast forecast;
    Relaxed<bool> outOfOrder;
    Relaxed<uint32_t> firstStream; ///< The first thread that enqueued.
    Relaxed<bool> shared;          ///< Others have too, so ids no longer give the driver's order.
    Relaxed<ObjectId> barrier;     ///< Out of order: its last barrier for all earlier commands,
    Relaxed<int64_t> barrierNs;    ///< and when that was enqueued.
    QueueProperties askedProperties{};
    size_t askedPropertyCount = 0;
    PendingList pending;
    Queue* next = nullptr;

    bool switchesProfiling() const { return canSwitch.get() && hidesProfiling.get(); }
};

/// Returns false, and does nothing, if another thread is in an enqueue.
bool enterAndSwitch(Queue& queue, const Loader& loader, bool wantsProfiling);

/// NVIDIA's driver spends as much on a read, a marker or an event of the program's own as on a timed command, for as
/// long as the queue has profiling on. So before an enqueue on a queue that switches, this sets it as wanted, unless
/// another thread is in an enqueue. Returns whether it is on.
inline bool enterEnqueue(Queue& queue, const Loader& loader, bool wantsProfiling)
{
    const bool isAsWanted = queue.isSwitchedOff.get() != wantsProfiling;
    if (isAsWanted || !enterAndSwitch(queue, loader, wantsProfiling)) [[likely]] {
        for (int32_t state = queue.enqueuers.fetch_add(1); state >= Queue::kSwitching; state = queue.enqueuers.load())
            sched_yield();
    }
    return !queue.isSwitchedOff.get();
}

inline void leaveEnqueue(Queue& queue)
{
    queue.enqueuers.fetch_sub(1, std::memory_order_release);
}

/// Every queue, linked by `next`.
Queue* firstQueue();

inline Queue* knownQueue(const Handle* handle)
{
    if (!handle || handle->kind.get() != ObjectKind::Queue)
        return nullptr;
    return handle->queueState.load(std::memory_order_acquire);
}

/// The state of a queue that the driver has accepted, which is made now if its creation went unseen.
Queue* queueFor(const Loader& loader, cl_command_queue queue);

void forgetQueues();

cl_command_queue createQueue(Call& call, PointerTo<Function::clCreateCommandQueue> real, cl_context context,
                             cl_device_id device, cl_command_queue_properties asked, cl_int* errorOut);
cl_command_queue createQueueWithProperties(Call& call, PointerTo<Function::clCreateCommandQueueWithProperties> real,
                                           cl_context context, cl_device_id device, const cl_queue_properties* asked,
                                           cl_int* errorOut);
cl_int getQueueInfo(Call& call, PointerTo<Function::clGetCommandQueueInfo> real, cl_command_queue queue,
                    cl_command_queue_info name, size_t capacity, void* value, size_t* sizeOut);
cl_int setQueueProperty(Call& call, PointerTo<Function::clSetCommandQueueProperty> real, cl_command_queue queue,
                        cl_command_queue_properties properties, cl_bool enable, cl_command_queue_properties* oldOut);

} // namespace gapline::inject::tracer
