// The hooks for memory objects, samplers and shared allocations, and the remedy that reuses buffers.

#include "collector/inject/lab/capture/host_code.h"
#include "collector/inject/lab/hooks.h"
#include "collector/inject/lab/remedies/pool.h"
#include "collector/inject/lab/remedies/waits.h"

namespace gapline::inject::lab {
namespace {

PoolKey keyOfBuffer(cl_context context, cl_mem_flags flags, size_t bytes)
{
    return {PoolKey::Kind::Buffer, context, archive::pack(flags) + archive::pack(bytes)};
}

/// Whether a buffer from the pool can be made to look like one with these flags.
bool canBePooled(cl_mem_flags flags, const void* data)
{
    constexpr cl_mem_flags kPlainFlags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY |
                                         CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_WRITE_ONLY |
                                         CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
    const bool copiesData = flags & CL_MEM_COPY_HOST_PTR;
    return !(flags & ~kPlainFlags) && copiesData == (data != nullptr);
}

/// Copies the first content into a buffer from the pool, on a queue of this library's own.
bool refill(const Call& call, cl_context context, cl_mem buffer, size_t bytes, const void* data)
{
    const PoolKey key{PoolKey::Kind::OwnQueue, context};
    auto* queue = static_cast<cl_command_queue>(takeFromPool(key).handle);
    // The query fails if there are several, and then it is not known where the data is needed.
    auto* device = query<Function::clGetContextInfo, cl_device_id>(call.loader, context, CL_CONTEXT_DEVICES);
    if (!queue && device)
        queue = REAL(clCreateCommandQueue, context, device, 0, nullptr);
    if (!queue)
        return false;
    const bool isFilled =
        REAL(clEnqueueWriteBuffer, queue, buffer, CL_TRUE, 0, bytes, data, 0, nullptr, nullptr) == CL_SUCCESS &&
        REAL(clFinish, queue) == CL_SUCCESS;
    addToPool(call, {key, context, queue});
    return isFilled;
}

/// Null if there is none to reuse.
cl_mem reuseBuffer(const Call& call, cl_context context, cl_mem_flags flags, size_t bytes, const void* data)
{
    PoolAnswer kept = takeFromPool(keyOfBuffer(context, flags, bytes));
    auto* buffer = static_cast<cl_mem>(kept.handle);
    if (buffer && data && !refill(call, context, buffer, bytes, data)) {
        REAL(clReleaseMemObject, buffer);
        kept.whyNone = GuardReason::HostMemory;
    }
    return guardAllows(kept.whyNone) ? buffer : nullptr;
}

void addMemory(cl_mem handle, Memory memory, cl_mem parent = nullptr)
{
    const bool usesHost = memory.flags & CL_MEM_USE_HOST_PTR;
    if (usesHost && !(memory.flags & CL_MEM_READ_ONLY))
        hideResults(GuardReason::HostPointer);
    const Locked objects;
    const Memory* whole = objects->find(parent);
    memory.storage = whole ? whole->storage : std::make_shared<Storage>();
    memory.storage->hasViews = parent != nullptr;
    memory.storage->isHostVisible |= usesHost || (parent && !whole);
    objects->memories[handle] = std::move(memory);
}

/// Returns what to keep, if that was the last reference of a buffer for the pool.
std::optional<PoolItem> dropMemoryReference(cl_mem handle)
{
    const Locked objects;
    if (Memory* known = objects->find(handle); !known || --known->references > 0)
        return std::nullopt;
    const Memory memory = std::move(objects->memories.extract(handle).mapped());
    Storage& storage = *memory.storage;
    storage.upload.reset();
    const bool isStillReachable = storage.hasViews || storage.isHostVisible || storage.mapCount != 0;
    if (memory.pooledBytes == 0 || isStillReachable)
        return std::nullopt;
    // A kernel can hold a buffer in ways that are not seen, so any command in flight may use it.
    return PoolItem{.key = keyOfBuffer(memory.context, memory.flags, memory.pooledBytes),
                    .context = memory.context,
                    .handle = handle,
                    .users = objects->inFlight(),
                    .bytes = memory.pooledBytes};
}

void addAllocation(void* pointer, Allocation allocation)
{
    hideResults(GuardReason::SharedMemory);
    Locked()->allocations[reinterpret_cast<uintptr_t>(pointer)] = allocation;
}

} // namespace

cl_mem createBuffer(const Call& call, cl_context context, cl_mem_flags flags, size_t bytes, void* data, cl_int* error)
{
    Memory memory{.flags = flags, .context = context, .isBuffer = true};
    cl_mem buffer = nullptr;
    if (call.wants(LiveRemedy::PoolBuffers)) {
        if (canBePooled(flags, data)) {
            buffer = reuseBuffer(call, context, flags, bytes, data);
            memory.pooledBytes = bytes;
            memory.isReused = buffer != nullptr;
        } else {
            decline(GuardReason::HostMemory);
        }
    }
    cl_int result = CL_SUCCESS;
    if (!buffer)
        buffer = REAL(clCreateBuffer, context, flags, bytes, data, &result);
    // The pool may hold the memory that the driver lacks.
    if (!buffer && clearPool(call, [](const PoolItem& item) { return item.key.kind == PoolKey::Kind::Buffer; }))
        buffer = REAL(clCreateBuffer, context, flags, bytes, data, &result);
    if (buffer)
        addMemory(buffer, std::move(memory));
    setError(error, result);
    return buffer;
}

void noteMemory(const Call& call, cl_mem handle)
{
    constexpr Function kInfo = Function::clGetMemObjectInfo;
    const bool isBuffer = query<kInfo, cl_mem_object_type>(call.loader, handle, CL_MEM_TYPE) == CL_MEM_OBJECT_BUFFER;
    addMemory(handle, {.flags = query<kInfo, cl_mem_flags>(call.loader, handle, CL_MEM_FLAGS), .isBuffer = isBuffer},
              query<kInfo, cl_mem>(call.loader, handle, CL_MEM_ASSOCIATED_MEMOBJECT));
}

void noteGraphicsMemory(const Call& call, cl_mem handle)
{
    stopRemedies();
    noteMemory(call, handle);
}

void noteMemoryRetain(const Call& /*call*/, cl_mem handle)
{
    // A program can get a released buffer back from its sub-buffer. What shares its bytes is then not known.
    const Locked objects;
    if (Memory* memory = objects->find(handle))
        ++memory->references;
    else
        objects->memories[handle].storage = std::make_shared<Storage>(Storage{.isHostVisible = true});
}

cl_int releaseMemory(const Call& call, cl_mem handle)
{
    std::optional<PoolItem> kept = dropMemoryReference(handle);
    if (!kept)
        return REAL(clReleaseMemObject, handle);
    addToPool(call, std::move(*kept));
    return CL_SUCCESS;
}

/// Some drivers count what still holds a buffer from its earlier use, such as a kernel's argument.
void correctMemoryInfo(const Call& /*call*/, cl_mem handle, cl_mem_info name, size_t /*capacity*/, void* value)
{
    if (name != CL_MEM_REFERENCE_COUNT || !value)
        return;
    const Locked objects;
    if (const Memory* memory = objects->find(handle); memory && memory->isReused && !memory->storage->hasViews)
        *static_cast<cl_uint*>(value) = static_cast<cl_uint>(memory->references);
}

/// The callback tells the host when the commands that use the memory are complete.
void noteDestructor(const Call& /*call*/, cl_mem handle)
{
    noteUnwatchedHostCode();
    if (const Locked objects; Memory* memory = objects->find(handle)) {
        memory->storage->isHostVisible = true;
        for (const CommandId& use : memory->storage->uses)
            use.makeVisible();
    }
}

void noteSampler(const Call& /*call*/, cl_sampler sampler)
{
    Locked()->samplers.insert(sampler);
}

void noteSvm(const Call& /*call*/, void* pointer, cl_context /*context*/, cl_svm_mem_flags /*flags*/, size_t bytes)
{
    addAllocation(pointer, {.bytes = bytes});
}

void noteHostUsm(const Call& /*call*/, void* pointer, cl_context /*context*/, const void* /*options*/, size_t bytes)
{
    addAllocation(pointer, {.bytes = bytes, .isUsm = true});
}

void noteDeviceUsm(const Call& /*call*/, void* pointer, cl_context /*context*/, cl_device_id /*device*/,
                   const void* /*options*/, size_t bytes)
{
    addAllocation(pointer, {.bytes = bytes, .isUsm = true});
}

void noteFree(const Call& /*call*/, cl_context /*context*/, void* pointer)
{
    // Unlike a release, a free does not wait for the commands that use the memory.
    makeDeferredWaits();
    Locked()->allocations.erase(reinterpret_cast<uintptr_t>(pointer));
}

} // namespace gapline::inject::lab
