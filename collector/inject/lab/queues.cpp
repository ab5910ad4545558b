// The hooks for contexts and queues.

#include "collector/inject/core/loader_api.h"
#include "collector/inject/lab/hooks.h"
#include "collector/inject/lab/remedies/pool.h"
#include "collector/inject/lab/remedies/queue_references.h"
#include "collector/inject/lab/remedies/twins.h"
#include "collector/inject/lab/remedies/waits.h"

#include <sched.h>

namespace gapline::inject::lab {
namespace {

void clearPoolOf(const Call& call, cl_context context)
{
    clearPool(call, [&](const PoolItem& item) { return item.context == context; });
}

} // namespace

void noteContext(const Call& call, cl_context context)
{
    const Queried<Function::clGetContextInfo> devices(call.loader, context, CL_CONTEXT_DEVICES);
    for (cl_device_id device : devices.as<cl_device_id>())
        fitPoolToDevice(query<Function::clGetDeviceInfo, cl_ulong>(call.loader, device, CL_DEVICE_GLOBAL_MEM_SIZE));
    Locked()->contexts[context] = {.references = 1};
}

/// With the last one, the context's objects leave the pool, so that it ends when it would have.
void dropContextReference(const Call& call, cl_context handle)
{
    if (const Locked objects; Context* context = objects->find(handle)) {
        if (--context->references > 0)
            return;
        objects->contexts.erase(handle);
    }
    clearPoolOf(call, handle);
}

/// Some drivers count a reference for each object, and so for those that only this library has.
cl_int getContextInfo(const Call& call, cl_context context, cl_context_info name, size_t capacity, void* value,
                      size_t* size)
{
    const bool countsReferences = name == CL_CONTEXT_REFERENCE_COUNT;
    if (countsReferences)
        clearPoolOf(call, context);
    const cl_int result = REAL(clGetContextInfo, context, name, capacity, value, size);
    if (countsReferences && value && result == CL_SUCCESS)
        *static_cast<cl_uint*>(value) -= twinReferencesTo(context);
    return result;
}

void noteQueue(const Call& call, cl_command_queue handle, cl_context context, cl_device_id device)
{
    const auto properties =
        query<Function::clGetCommandQueueInfo, cl_command_queue_properties>(call.loader, handle, CL_QUEUE_PROPERTIES);
    auto queue = std::make_shared<Queue>(Queue{handle, &call.loader, context});
    queue->isInOrder = !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    queue->finishNeedsMarker = session().trial && driverOf(LoaderApi{call.loader}, device).finishNeedsMarker;
    const Queried<Function::clGetDeviceInfo> version(call.loader, device, CL_DEVICE_VERSION);
    queue->canFill = std::string_view(version.text()) >= "OpenCL 1.2";
    const Locked objects;
    ++objects->contexts[context].references;
    objects->queues[handle] = std::move(queue);
}

cl_int retainQueue(const Call& call, cl_command_queue handle)
{
    const bool isLeftOut = call.wants(LiveRemedy::BorrowQueue);
    if (const Locked objects; const std::shared_ptr<Queue> queue = objects->find(handle)) {
        ++queue->references;
        queue->unsentReferences += isLeftOut;
        if (isLeftOut)
            return CL_SUCCESS;
    }
    return REAL(clRetainCommandQueue, handle);
}

cl_int releaseQueue(const Call& call, cl_command_queue handle)
{
    const bool mayBeLeftOut = call.wants(LiveRemedy::BorrowQueue);
    const std::shared_ptr<Queue> queue = Locked()->find(handle);
    if (queue && dropUnsentReference(*queue, mayBeLeftOut))
        return CL_SUCCESS;
    if (queue && readLocked(queue->references) == 1)
        makeDeferredWait(*queue);
    if (!queue || !dropReference(*queue))
        return REAL(clReleaseCommandQueue, handle);
    while (readLocked(queue->borrowers) > 0)
        sched_yield();
    {
        const Locked objects;
        objects->queues.erase(handle);
        // Its commands run on, and may read what was staged for them.
        if (queue->completed < queue->issued)
            objects->orphans.push_back({queue, queue->issued});
    }
    if (queue->marker)
        REAL(clReleaseEvent, queue->marker);
    dropContextReference(call, queue->context);
    return REAL(clReleaseCommandQueue, handle);
}

cl_int finish(const Call& call, cl_command_queue handle)
{
    const std::shared_ptr<Queue> queue = Locked()->find(handle);
    if (!queue)
        return REAL(clFinish, handle);
    if (call.wants(LiveRemedy::DropWait) && deferWait(*queue, UINT64_MAX))
        return REAL(clFlush, handle);
    return finishQueue(*queue);
}

} // namespace gapline::inject::lab
