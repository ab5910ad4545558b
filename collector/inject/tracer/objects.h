#pragma once

// Records the objects that calls create. A note takes the call, its result and its leading arguments, and runs only
// after success, when the driver has shown that those arguments are sound.

#include "collector/inject/tracer/call.h"

namespace gapline::inject::tracer {

/// Gives `key` a new id and records the object. Null if memory has run out.
Handle* recordObject(const void* key, ObjectKind kind, wire::ObjectRecord record, std::string_view name = {});

/// Returns whether it was the program's last reference.
inline bool dropReference(Handle* handle)
{
    return handle && handle->references.add(-1) == 0;
}

/// The queue that a command buffer was made for.
Queue* queueOfCommandBuffer(cl_command_buffer_khr buffer);

void noteContext(Call& call, cl_context context);
void noteSampler(Call& call, cl_sampler sampler);
void noteUserEvent(Call& call, cl_event event);
void noteUserEventStatus(Call& call, cl_int result, cl_event event, cl_int status);
void noteCommandBuffer(Call& call, cl_command_buffer_khr buffer, cl_uint queueCount, const cl_command_queue* queues);

void noteBuffer(Call& call, cl_mem buffer, cl_context context, cl_mem_flags flags, size_t bytes, void* hostPointer);
void noteBufferWithProperties(Call& call, cl_mem buffer, cl_context context, const void* properties, cl_mem_flags flags,
                              size_t bytes, void* hostPointer);
void noteSubBuffer(Call& call, cl_mem buffer, cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                   const void* info);
/// For images, pipes and shared objects, whose size only the driver knows.
void noteMemory(Call& call, cl_mem memory);

void noteSvm(Call& call, void* pointer, cl_context context, cl_svm_mem_flags flags, size_t bytes);
void noteHostUsm(Call& call, void* pointer, cl_context context, const void* properties, size_t bytes);
void noteDeviceUsm(Call& call, void* pointer, cl_context context, cl_device_id device, const void* properties,
                   size_t bytes);

} // namespace gapline::inject::tracer
