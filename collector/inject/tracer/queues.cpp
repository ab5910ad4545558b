#include "collector/inject/tracer/queues.h"

#include "collector/inject/core/loader_api.h"
#include "collector/inject/tracer/devices.h"
#include "collector/inject/tracer/objects.h"

namespace gapline::inject::tracer {
namespace {

constexpr Function kQueueInfo = Function::clGetCommandQueueInfo;
constexpr cl_command_queue_properties kProfiling = CL_QUEUE_PROFILING_ENABLE;

/// What a timed command costs the program, as measured on NVIDIA's driver and on PoCL.
constexpr int64_t kGpuTimingNs = 10'000;
constexpr int64_t kCpuTimingNs = 300;

constinit std::atomic<Queue*> g_queues{nullptr};

bool shouldAddProfiling(cl_command_queue_properties asked)
{
    return isRecording() && g_settings.timeOneIn != 0 && !(asked & (kProfiling | CL_QUEUE_ON_DEVICE));
}

Queue* recordQueue(const Loader& loader, cl_command_queue key, cl_device_id device, wire::ObjectRecord record,
                   bool addedProfiling)
{
    const KeepErrno keep;
    record.device = deviceId(loader, device);
    if (record.flags & CL_QUEUE_ON_DEVICE)
        g_hasDeviceQueue.store(true, std::memory_order_relaxed);
    Handle* handle = recordObject(key, ObjectKind::Queue, record);
    Queue* inherited = handle ? handle->queueState.load(std::memory_order_acquire) : nullptr;
    Queue* queue = handle && !inherited ? makeForever<Queue>() : inherited;
    if (!queue)
        return nullptr;
    queue->id.set(handle->id.get());
    queue->deviceId.set(record.device);
    queue->device.set(device);
    queue->profiles.set(addedProfiling || (record.flags & kProfiling));
    queue->hidesProfiling.set(addedProfiling);
    const Driver& driver = driverOf(LoaderApi{loader}, device);
    queue->canSwitch.set(driver.canSwitchProfiling && addedProfiling && g_settings.timeOneIn > 1);
    // `auto` times few commands, and chooses the next by their durations.
    queue->readsLate.set(driver.readsTimesSlowlyAtWork && g_settings.timeOneIn != wire::Settings::kAutoTiming);
    queue->isSwitchedOff.set(false);
    queue->key.set(key);
    const auto type = query<Function::clGetDeviceInfo, cl_device_type>(loader, device, CL_DEVICE_TYPE);
    queue->forecast.timingCostNs.set(type & CL_DEVICE_TYPE_CPU ? kCpuTimingNs : kGpuTimingNs);
    queue->outOfOrder.set(record.flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    // Commands of the address's last owner may still be listed, in an order of their own.
    queue->shared.set(queue->pending.size.load(std::memory_order_relaxed) != 0);
    queue->firstStream.set(0);
    queue->barrierNs.set(0);
    queue->askedPropertyCount = 0;
    if (!inherited) {
        pushChain(g_queues, queue, queue);
        handle->queueState.store(queue, std::memory_order_release);
    }
    return queue;
}

/// Tries `changed` properties if there is a reason to, and otherwise or on failure the program's own, so that any
/// error is the one that the program would have had.
template <class Real, class Properties>
cl_command_queue create(Call& call, Real real, cl_context context, cl_device_id device, Properties asked,
                        Properties changed, cl_command_queue_properties askedBits, cl_int* errorOut)
{
    cl_command_queue queue = changed != asked ? call.invoke(real, context, device, changed, errorOut) : nullptr;
    const bool addedProfiling = queue != nullptr;
    if (!queue)
        queue = call.invoke(real, context, device, asked, errorOut);
    if (queue) {
        recordQueue(call.loader(), queue, device, {.parent = call.record.object, .flags = askedBits}, addedProfiling);
        call.chargeTracer(wire::TracerWork::Describe);
    }
    call.publish();
    return queue;
}

} // namespace

bool enterAndSwitch(Queue& queue, const Loader& loader, bool wantsProfiling)
{
    if (int32_t none = 0; !queue.enqueuers.compare_exchange_strong(none, Queue::kSwitching))
        return false;
    if (callBelow<Function::clSetCommandQueueProperty>(loader, queue.key.get(), kProfiling, cl_bool{wantsProfiling},
                                                       nullptr) == CL_SUCCESS)
        queue.isSwitchedOff.set(!wantsProfiling);
    else
        queue.canSwitch.set(queue.isSwitchedOff.get());
    queue.enqueuers.fetch_sub(Queue::kSwitching - 1);
    return true;
}

Queue* firstQueue()
{
    return g_queues.load(std::memory_order_acquire);
}

Queue* queueFor(const Loader& loader, cl_command_queue queue)
{
    if (Queue* known = knownQueue(findHandle(queue)))
        return known;
    const auto properties = query<kQueueInfo, cl_command_queue_properties>(loader, queue, CL_QUEUE_PROPERTIES);
    return recordQueue(loader, queue, query<kQueueInfo, cl_device_id>(loader, queue, CL_QUEUE_DEVICE),
                       {.flags = properties, .adopted = 1}, false);
}

void forgetQueues()
{
    g_queues.store(nullptr);
}

cl_command_queue createQueue(Call& call, PointerTo<Function::clCreateCommandQueue> real, cl_context context,
                             cl_device_id device, cl_command_queue_properties asked, cl_int* errorOut)
{
    return create(call, real, context, device, asked, shouldAddProfiling(asked) ? asked | kProfiling : asked, asked,
                  errorOut);
}

cl_command_queue createQueueWithProperties(Call& call, PointerTo<Function::clCreateCommandQueueWithProperties> real,
                                           cl_context context, cl_device_id device, const cl_queue_properties* asked,
                                           cl_int* errorOut)
{
    // A driver rejects a null context or device before it reads the list.
    bool readable = context && device;
    QueueProperties changed{};
    size_t count = 0;
    for (; readable && asked && asked[count] != 0; count += 2) {
        readable = count + 4 < changed.size();
        changed[count] = asked[count];
        changed[count + 1] = asked[count + 1];
    }
    const QueueProperties original = changed;
    size_t bitsAt = 0;
    while (bitsAt < count && changed[bitsAt] != CL_QUEUE_PROPERTIES)
        bitsAt += 2;
    cl_command_queue_properties askedBits = 0;
    if (readable) {
        askedBits = changed[bitsAt + 1];
        changed[bitsAt] = CL_QUEUE_PROPERTIES;
        changed[bitsAt + 1] |= kProfiling;
    }

    const cl_queue_properties* tried = readable && shouldAddProfiling(askedBits) ? changed.data() : asked;
    cl_command_queue result = create(call, real, context, device, asked, tried, askedBits, errorOut);
    if (Queue* queue = result && asked ? knownQueue(findHandle(result)) : nullptr) {
        queue->askedProperties = original;
        queue->askedPropertyCount = count + 1;
    }
    return result;
}

cl_int getQueueInfo(Call& call, PointerTo<Function::clGetCommandQueueInfo> real, cl_command_queue queue,
                    cl_command_queue_info name, size_t capacity, void* value, size_t* sizeOut)
{
    const Queue* state = knownQueue(call.subject);
    const bool hides = state && state->hidesProfiling.get();
    if (hides && name == CL_QUEUE_PROPERTIES_ARRAY) {
        // The driver still says whether it knows this query at all.
        size_t changedBytes = 0;
        const size_t bytes = state->askedPropertyCount * sizeof(cl_queue_properties);
        if (call.invoke(real, queue, name, 0, nullptr, &changedBytes) == CL_SUCCESS) {
            if (value && capacity < bytes)
                call.record.error = CL_INVALID_VALUE;
            else if (value)
                memcpy(value, state->askedProperties.data(), bytes);
            if (sizeOut && call.succeeded())
                *sizeOut = bytes;
        }
    } else if (call.invoke(real, queue, name, capacity, value, sizeOut) == CL_SUCCESS && hides && value &&
               name == CL_QUEUE_PROPERTIES) {
        *static_cast<cl_command_queue_properties*>(value) &= ~kProfiling;
    }
    call.publish();
    return call.record.error;
}

cl_int setQueueProperty(Call& call, PointerTo<Function::clSetCommandQueueProperty> real, cl_command_queue queue,
                        cl_command_queue_properties properties, cl_bool enable, cl_command_queue_properties* oldOut)
{
    Queue* state = knownQueue(call.subject);
    const bool keepProfiling = state && state->profiles.get() && !enable;
    const cl_command_queue_properties passed = keepProfiling ? properties & ~kProfiling : properties;
    if (call.invoke(real, queue, passed, enable, oldOut) == CL_SUCCESS && state) {
        if (oldOut && state->hidesProfiling.get())
            *oldOut &= ~kProfiling;
        if (properties & kProfiling) {
            state->isSwitchedOff.set(state->isSwitchedOff.get() && !enable);
            state->hidesProfiling.set(keepProfiling);
            state->profiles.set(enable || keepProfiling);
        }
        if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
            state->outOfOrder.set(enable);
    }
    call.publish();
    return call.record.error;
}

} // namespace gapline::inject::tracer
