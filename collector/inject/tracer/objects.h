#pragma once

// Records the objects that calls create. A note takes the call, its result and its leading arguments, and runs only
// after success, when the driver has shown that those arguments are sound.

#include "collector/inject/tracer/host_memory.h"
#include "collector/inject/tracer/queues.h"

namespace gapline::inject::tracer {

/// Returns whether it was the program's last reference.
inline bool dropReference(Handle* handle)
{
    return handle && handle->references.add(-1) == 0;
}

/// Gives `key` a new id and records the object. Null if memory has run out.
inline Handle* recordObject(const void* key, ObjectKind kind, wire::ObjectRecord record, std::string_view name = {})
{
    record.id = newObjectId();
    record.handle = addressOf(key);
    emit(record, kind, name);
    Handle* handle = addHandle(key, kind, record.id);
    uint64_t hash = mix(0, static_cast<uint64_t>(record.parent));
    for (const char c : name)
        hash = mix(hash, static_cast<unsigned char>(c));
    if (handle)
        handle->codeHash.set(static_cast<uint32_t>(hash));
    return handle;
}

/// The queue that a command buffer was made for.
inline Queue* queueOfCommandBuffer(cl_command_buffer_khr buffer)
{
    const Handle* handle = findHandle(buffer, ObjectKind::CommandBuffer);
    return handle ? handle->queue.load(std::memory_order_acquire) : nullptr;
}

inline void noteContext(Call& /*call*/, cl_context context)
{
    recordObject(context, ObjectKind::Context, {});
}

inline void noteSampler(Call& call, cl_sampler sampler)
{
    recordObject(sampler, ObjectKind::Sampler, {.parent = call.record.object});
}

inline void noteUserEvent(Call& call, cl_event event)
{
    noteUserEventInUse();
    recordObject(event, ObjectKind::UserEvent, {.parent = call.record.object});
}

inline void noteUserEventStatus(Call& call, cl_int /*result*/, cl_event /*event*/, cl_int status)
{
    call.record.detail = status;
}

inline void noteCommandBuffer(Call& call, cl_command_buffer_khr buffer, cl_uint queueCount,
                              const cl_command_queue* queues)
{
    Queue* queue = queueCount > 0 && queues ? queueFor(call.loader(), queues[0]) : nullptr;
    if (Handle* handle = recordObject(buffer, ObjectKind::CommandBuffer, {}))
        handle->queue.store(queue, std::memory_order_release);
}

inline void noteBuffer(Call& call, cl_mem buffer, cl_context /*context*/, cl_mem_flags flags, size_t bytes,
                       void* hostPointer)
{
    recordObject(buffer, ObjectKind::Buffer,
                 {.parent = call.record.object, .bytes = bytes, .flags = flags, .hostPointer = addressOf(hostPointer)});
}

inline void noteBufferWithProperties(Call& call, cl_mem buffer, cl_context context, const void* /*properties*/,
                                     cl_mem_flags flags, size_t bytes, void* hostPointer)
{
    noteBuffer(call, buffer, context, flags, bytes, hostPointer);
}

inline void noteSubBuffer(Call& call, cl_mem buffer, cl_mem /*parent*/, cl_mem_flags flags, cl_buffer_create_type type,
                          const void* info)
{
    const auto region =
        type == CL_BUFFER_CREATE_TYPE_REGION && info ? *static_cast<const cl_buffer_region*>(info) : cl_buffer_region{};
    recordObject(buffer, ObjectKind::Buffer,
                 {.parent = call.record.object, .bytes = region.size, .offset = region.origin, .flags = flags});
}

/// For images, pipes and shared objects, whose size only the driver knows.
inline void noteMemory(Call& call, cl_mem memory)
{
    constexpr Function kInfo = Function::clGetMemObjectInfo;
    const Loader& loader = call.loader();
    const auto type = query<kInfo, cl_mem_object_type>(loader, memory, CL_MEM_TYPE);
    ObjectKind kind = ObjectKind::Image;
    if (type == CL_MEM_OBJECT_BUFFER || type == CL_MEM_OBJECT_PIPE)
        kind = type == CL_MEM_OBJECT_BUFFER ? ObjectKind::Buffer : ObjectKind::Pipe;
    Handle* handle = recordObject(memory, kind,
                                  {.parent = call.record.object,
                                   .bytes = query<kInfo, size_t>(loader, memory, CL_MEM_SIZE),
                                   .flags = query<kInfo, cl_mem_flags>(loader, memory, CL_MEM_FLAGS),
                                   .hostPointer = addressOf(query<kInfo, void*>(loader, memory, CL_MEM_HOST_PTR))});
    if (handle && kind == ObjectKind::Image) {
        const auto elementBytes = query<Function::clGetImageInfo, size_t>(loader, memory, CL_IMAGE_ELEMENT_SIZE);
        handle->elementBytes.set(static_cast<uint32_t>(elementBytes));
    }
    call.chargeTracer(wire::TracerWork::Describe);
}

inline void noteSvm(Call& call, void* pointer, cl_context /*context*/, cl_svm_mem_flags flags, size_t bytes)
{
    noteDevicePointer();
    recordObject(pointer, ObjectKind::Svm, {.parent = call.record.object, .bytes = bytes, .flags = flags});
}

inline void noteHostUsm(Call& call, void* pointer, cl_context /*context*/, const void* /*properties*/, size_t bytes)
{
    recordObject(pointer, ObjectKind::Usm, {.parent = call.record.object, .bytes = bytes});
}

inline void noteDeviceUsm(Call& call, void* pointer, cl_context context, cl_device_id /*device*/,
                          const void* properties, size_t bytes)
{
    noteDevicePointer();
    noteHostUsm(call, pointer, context, properties, bytes);
}

} // namespace gapline::inject::tracer
