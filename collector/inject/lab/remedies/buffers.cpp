// Memory objects, and the pool of buffers.

#include "collector/inject/lab/remedies/hooks.h"
#include "collector/inject/lab/remedies/shelf.h"

namespace gapline::remedies {
namespace {

std::string poolKey(cl_mem_flags flags, size_t bytes)
{
    std::string key;
    return key << flags << bytes;
}

/// Copies the first content into a buffer from the pool, on a queue of this library's own.
bool refill(const Call& call, cl_context context, cl_mem buffer, size_t bytes, const void* data)
{
    GuardReason doubt = GuardReason::None;
    const std::optional<Shelved> kept = unshelve(Shelved::OwnQueue, context, {}, doubt);
    // The query fails if there are several, and then it is not known where the data is needed.
    auto* device = tracer::query<Function::clGetContextInfo, cl_device_id>(call.loader, context, CL_CONTEXT_DEVICES);
    cl_command_queue queue = kept     ? static_cast<cl_command_queue>(kept->handle)
                             : device ? REAL(clCreateCommandQueue)(context, device, 0, nullptr)
                                      : nullptr;
    if (!queue)
        return false;
    const bool isFilled =
        REAL(clEnqueueWriteBuffer)(queue, buffer, CL_TRUE, 0, bytes, data, 0, nullptr, nullptr) == CL_SUCCESS &&
        REAL(clFinish)(queue) == CL_SUCCESS;
    shelve(call, {Shelved::OwnQueue, context, {}, context, queue});
    return isFilled;
}

cl_mem takeFromPool(const Call& call, cl_context context, cl_mem_flags flags, size_t bytes, const void* data)
{
    GuardReason doubt = GuardReason::None;
    const std::optional<Shelved> kept = unshelve(Shelved::Buffer, context, poolKey(flags, bytes), doubt);
    auto* buffer = static_cast<cl_mem>(kept ? kept->handle : nullptr);
    if (buffer && data && !refill(call, context, buffer, bytes, data)) {
        REAL(clReleaseMemObject)(buffer);
        doubt = GuardReason::HostMemory;
    }
    return tally(doubt) ? buffer : nullptr;
}

void addMemory(cl_mem handle, Memory memory, cl_mem parent = nullptr)
{
    const bool usesHost = memory.flags & CL_MEM_USE_HOST_PTR;
    if (usesHost && !(memory.flags & CL_MEM_READ_ONLY))
        hideResults(GuardReason::HostPointer);
    const Locked state;
    const Memory* whole = find(state->memories, parent);
    memory.storage = whole ? whole->storage : std::make_shared<Storage>();
    memory.storage->hasViews = parent != nullptr;
    memory.storage->isHostVisible |= usesHost || (parent && !whole);
    state->memories[handle] = std::move(memory);
}

} // namespace

void noteMade(const Call& call, cl_mem memory)
{
    using tracer::query;
    addMemory(memory, {.flags = query<Function::clGetMemObjectInfo, cl_mem_flags>(call.loader, memory, CL_MEM_FLAGS)},
              query<Function::clGetMemObjectInfo, cl_mem>(call.loader, memory, CL_MEM_ASSOCIATED_MEMOBJECT));
}

cl_mem createBuffer(const Call& call, cl_context context, cl_mem_flags flags, size_t bytes, void* data, cl_int* error)
{
    constexpr cl_mem_flags kPlainFlags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY |
                                         CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_WRITE_ONLY |
                                         CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
    const bool isPlain = !(flags & ~kPlainFlags) && !data == !(flags & CL_MEM_COPY_HOST_PTR);
    const bool isPooled = call.wants(LiveRemedy::PoolBuffers) && (isPlain || tally(GuardReason::HostMemory));
    cl_int result = CL_SUCCESS;
    cl_mem buffer = isPooled ? takeFromPool(call, context, flags, bytes, data) : nullptr;
    const bool isReused = buffer != nullptr;
    if (!buffer)
        buffer = REAL(clCreateBuffer)(context, flags, bytes, data, &result);
    if (!buffer && clearShelf(call, [](const Shelved& item) { return item.kind == Shelved::Buffer; }))
        buffer = REAL(clCreateBuffer)(context, flags, bytes, data, &result);
    if (buffer)
        addMemory(buffer,
                  {.flags = flags, .pooledBytes = isPooled ? bytes : 0, .context = context, .isReused = isReused});
    setError(error, result);
    return buffer;
}

cl_int retainMemory(const Call& call, cl_mem handle)
{
    if (const Locked state; Memory* memory = find(state->memories, handle))
        ++memory->references;
    return REAL(clRetainMemObject)(handle);
}

cl_int releaseMemory(const Call& call, cl_mem handle)
{
    std::optional<Shelved> kept;
    if (const Locked state; Memory* memory = find(state->memories, handle)) {
        const Storage& storage = *memory->storage;
        const size_t bytes = memory->pooledBytes;
        // A kernel can hold a buffer in ways that are not seen, so any command in flight may use it.
        if (--memory->references == 0 && bytes > 0 && !storage.hasViews && !storage.isHostVisible &&
            storage.mapCount == 0)
            kept = {Shelved::Buffer,
                    memory->context,
                    poolKey(memory->flags, bytes),
                    memory->context,
                    handle,
                    nullptr,
                    inFlight(*state),
                    bytes};
        if (memory->references == 0) {
            memory->storage->upload.reset();
            state->memories.erase(handle);
        }
    }
    if (!kept)
        return REAL(clReleaseMemObject)(handle);
    shelve(call, std::move(*kept));
    return CL_SUCCESS;
}

cl_int getMemoryInfo(const Call& call, cl_mem handle, cl_mem_info name, size_t capacity, void* value, size_t* size)
{
    const cl_int result = REAL(clGetMemObjectInfo)(handle, name, capacity, value, size);
    if (result != CL_SUCCESS || name != CL_MEM_REFERENCE_COUNT || !value)
        return result;
    // Some drivers count what still holds a buffer from its earlier use, such as a kernel's argument.
    if (const Locked state; const Memory* memory = find(state->memories, handle)) {
        if (memory->isReused && !memory->storage->hasViews)
            *static_cast<cl_uint*>(value) = static_cast<cl_uint>(memory->references);
    }
    return result;
}

cl_int setMemoryDestructor(const Call& call, cl_mem handle, void(CL_CALLBACK* callback)(cl_mem, void*), void* data)
{
    // The callback tells the host when the commands that use it are over.
    if (const Locked state; Memory* memory = find(state->memories, handle)) {
        memory->storage->isHostVisible = true;
        for (const Place& use : memory->storage->uses)
            use.queue->visible = std::max(use.queue->visible, use.number);
    }
    payDebts();
    return REAL(clSetMemObjectDestructorCallback)(handle, callback, data);
}

} // namespace gapline::remedies
