#pragma once

// What each kind of command works on. A description takes the enqueue's leading arguments after the first, and runs
// only after success.

#include "collector/inject/core/loader_api.h"
#include "collector/inject/tracer/enqueue.h"
#include "collector/inject/tracer/host_memory.h"
#include "collector/inject/tracer/objects.h"
#include "collector/inject/tracer/programs.h"

#include "collector/driver/kernel_queries.h"

#include <algorithm>

namespace gapline::inject::tracer {

using Sizes = const size_t*;

inline void emitGeometry(cl_uint dimensions, Sizes size, Sizes groupSize, Sizes origin)
{
    wire::GeometryRecord geometry{.dimensions = std::min(dimensions, 3U)};
    for (size_t i = 0; i < geometry.dimensions; ++i) {
        geometry.size[i] = size ? size[i] : 0;
        geometry.groupSize[i] = groupSize ? groupSize[i] : 0;
        geometry.origin[i] = origin ? origin[i] : 0;
    }
    emit(geometry);
}

/// A box in a buffer, in bytes, or in an image, in pixels. Returns the memory's id.
inline ObjectId describeRegion(Command& command, cl_mem memory, Sizes origin, Sizes region)
{
    const Handle* handle = findHandle(memory);
    if (handle && region)
        command.record.bytes = region[0] * region[1] * region[2] * handle->elementBytes.get();
    emitGeometry(3, region, nullptr, origin);
    return idOf(handle);
}

inline void describePointers(Command& command, const void* from, const void* to, size_t bytes)
{
    command.record.flags |= wire::CommandRecord::ByPointer;
    command.record.sourceOffset = addressOf(from);
    command.record.targetOffset = addressOf(to);
    command.record.bytes = bytes;
}

[[gnu::noinline]] inline void emitLimits(const Loader& loader, const Queue& queue, cl_kernel kernel, Handle& handle)
{
    handle.limitsKnownFor.set(queue.deviceId.get());
    const auto limit = [&](cl_kernel_work_group_info name) {
        return query<Function::clGetKernelWorkGroupInfo, size_t>(loader, kernel, queue.device.get(), name);
    };
    const int64_t startNs = wire::nowNs();
    emit(wire::KernelLimitsRecord{limit(CL_KERNEL_WORK_GROUP_SIZE), limit(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE),
                                  askAboutKernel(LoaderApi{loader}, kernel, queue.device.get())});
    emitTracerSpan(wire::TracerWork::Describe, startNs);
}

inline void describeNothing(Command& /*command*/) {}

inline void describeLaunch(Command& command, cl_kernel kernel, cl_uint dimensions, Sizes origin, Sizes size,
                           Sizes groupSize)
{
    if (Handle* handle = kernelFor(command.loader(), kernel)) {
        command.record.source = handle->id.get();
        if (handle->limitsKnownFor.get() != command.queue().deviceId.get()) [[unlikely]]
            emitLimits(command.loader(), command.queue(), kernel, *handle);
    }
    emitGeometry(dimensions, size, groupSize, origin);
}

inline void describeTask(Command& command, cl_kernel kernel)
{
    const size_t one = 1;
    describeLaunch(command, kernel, 1, nullptr, &one, &one);
}

inline void describeCommandBuffer(Command& command, const cl_command_queue* /*queues*/, cl_command_buffer_khr buffer)
{
    command.record.source = lookUpId(buffer);
}

inline void describeRead(Command& command, cl_mem buffer, cl_bool /*blocking*/, size_t offset, size_t bytes,
                         const void* host)
{
    command.record.source = lookUpId(buffer);
    command.record.sourceOffset = offset;
    command.record.bytes = bytes;
    command.record.hostPointer = addressOf(host);
}

inline void describeFill(Command& command, cl_mem buffer, const void* /*pattern*/, size_t /*patternBytes*/,
                         size_t offset, size_t bytes)
{
    command.record.target = lookUpId(buffer);
    command.record.targetOffset = offset;
    command.record.bytes = bytes;
}

inline void describeWrite(Command& command, cl_mem buffer, cl_bool /*blocking*/, size_t offset, size_t bytes,
                          const void* host)
{
    describeFill(command, buffer, nullptr, 0, offset, bytes);
    command.record.hostPointer = addressOf(host);
}

/// Unlike a description, a preparation runs before the driver does.
inline void prepareRead(Command& command, cl_mem /*buffer*/, cl_bool /*blocking*/, size_t /*offset*/, size_t bytes,
                        const void* host)
{
    if (bytes >= kLeastLookedAtBytes)
        noteColdShare(command, host, bytes);
}

inline void prepareReadImage(Command& command, cl_mem image, cl_bool blocking, Sizes /*origin*/, Sizes region,
                             size_t /*rowPitch*/, size_t /*slicePitch*/, const void* host)
{
    if (const Handle* handle = findHandle(image); handle && region)
        prepareRead(command, image, blocking, 0, region[0] * region[1] * region[2] * handle->elementBytes.get(), host);
}

/// A rectangle inside a larger array is left alone, since the pages beside it say nothing of it.
inline void prepareReadRect(Command& command, cl_mem buffer, cl_bool blocking, Sizes origin, Sizes hostOrigin,
                            Sizes region, size_t /*rowPitch*/, size_t /*slicePitch*/, size_t hostRowPitch,
                            size_t /*hostSlicePitch*/, const void* host)
{
    if (!hostOrigin || !region || (hostOrigin[0] | hostOrigin[1] | hostOrigin[2]) != 0)
        return;
    if (hostRowPitch == 0 || hostRowPitch == region[0])
        prepareReadImage(command, buffer, blocking, origin, region, 0, 0, host);
}

inline void describeUpload(Command& command, cl_mem buffer, cl_bool blocking, size_t offset, size_t bytes,
                           const void* host)
{
    describeWrite(command, buffer, blocking, offset, bytes, host);
    if (bytes >= kLeastLookedAtBytes)
        noteSource(command, buffer, host, bytes);
}

inline void describeCopy(Command& command, cl_mem from, cl_mem to, size_t fromOffset, size_t toOffset, size_t bytes)
{
    describeRead(command, from, CL_FALSE, fromOffset, bytes, nullptr);
    describeWrite(command, to, CL_FALSE, toOffset, bytes, nullptr);
}

inline void describeMap(Command& command, cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset,
                        size_t bytes)
{
    describeRead(command, buffer, blocking, offset, bytes, command.result());
    command.record.mapFlags = static_cast<uint8_t>(flags);
}

inline void describeUnmap(Command& command, cl_mem memory, void* host)
{
    describeWrite(command, memory, CL_FALSE, 0, 0, host);
}

inline void describeMigrate(Command& command, cl_uint count, const cl_mem* objects)
{
    if (count == 1)
        command.record.source = lookUpId(objects[0]);
}

inline void describeReadImage(Command& command, cl_mem image, cl_bool /*blocking*/, Sizes origin, Sizes region,
                              size_t /*rowPitch*/, size_t /*slicePitch*/, const void* host)
{
    command.record.source = describeRegion(command, image, origin, region);
    command.record.hostPointer = addressOf(host);
}

inline void describeWriteImage(Command& command, cl_mem image, cl_bool /*blocking*/, Sizes origin, Sizes region,
                               size_t /*rowPitch*/, size_t /*slicePitch*/, const void* host)
{
    command.record.target = describeRegion(command, image, origin, region);
    command.record.hostPointer = addressOf(host);
}

inline void describeReadRect(Command& command, cl_mem buffer, cl_bool blocking, Sizes origin, Sizes /*hostOrigin*/,
                             Sizes region, size_t rowPitch, size_t slicePitch, size_t /*hostRowPitch*/,
                             size_t /*hostSlicePitch*/, const void* host)
{
    describeReadImage(command, buffer, blocking, origin, region, rowPitch, slicePitch, host);
}

inline void describeWriteRect(Command& command, cl_mem buffer, cl_bool blocking, Sizes origin, Sizes /*hostOrigin*/,
                              Sizes region, size_t rowPitch, size_t slicePitch, size_t /*hostRowPitch*/,
                              size_t /*hostSlicePitch*/, const void* host)
{
    describeWriteImage(command, buffer, blocking, origin, region, rowPitch, slicePitch, host);
}

/// Between two buffers or two images.
inline void describeCopyRect(Command& command, cl_mem from, cl_mem to, Sizes fromOrigin, Sizes /*toOrigin*/,
                             Sizes region)
{
    command.record.source = describeRegion(command, from, fromOrigin, region);
    command.record.target = lookUpId(to);
}

inline void describeFillImage(Command& command, cl_mem image, const void* /*colour*/, Sizes origin, Sizes region)
{
    command.record.target = describeRegion(command, image, origin, region);
}

inline void describeImageToBuffer(Command& command, cl_mem image, cl_mem buffer, Sizes origin, Sizes region,
                                  size_t offset)
{
    describeCopyRect(command, image, buffer, origin, nullptr, region);
    command.record.targetOffset = offset;
}

inline void describeBufferToImage(Command& command, cl_mem buffer, cl_mem image, size_t offset, Sizes origin,
                                  Sizes region)
{
    describeFillImage(command, image, nullptr, origin, region);
    command.record.source = lookUpId(buffer);
    command.record.sourceOffset = offset;
}

inline void describeMapImage(Command& command, cl_mem image, cl_bool blocking, cl_map_flags flags, Sizes origin,
                             Sizes region)
{
    describeReadImage(command, image, blocking, origin, region, 0, 0, command.result());
    command.record.mapFlags = static_cast<uint8_t>(flags);
}

inline void describePointerCopy(Command& command, cl_bool /*blocking*/, void* to, const void* from, size_t bytes)
{
    describePointers(command, from, to, bytes);
}

inline void describePointerFill(Command& command, void* to, const void* /*pattern*/, size_t /*patternBytes*/,
                                size_t bytes)
{
    describePointers(command, nullptr, to, bytes);
}

inline void describePointerSet(Command& command, void* to, cl_int /*value*/, size_t bytes)
{
    describePointers(command, nullptr, to, bytes);
}

inline void describePointerRange(Command& command, const void* pointer, size_t bytes)
{
    describePointers(command, pointer, nullptr, bytes);
}

inline void describeSvmMap(Command& command, cl_bool /*blocking*/, cl_map_flags flags, void* pointer, size_t bytes)
{
    describePointers(command, pointer, nullptr, bytes);
    command.record.hostPointer = addressOf(pointer);
    command.record.mapFlags = static_cast<uint8_t>(flags);
}

inline void describeSvmUnmap(Command& command, void* pointer)
{
    describePointers(command, nullptr, pointer, 0);
    command.record.hostPointer = addressOf(pointer);
}

inline void describeSvmFree(Command& /*command*/, cl_uint count, void** pointers,
                            void(CL_CALLBACK* freeFunction)(cl_command_queue, cl_uint, void**, void*))
{
    // A function of the program's own frees them with calls that are traced anyway.
    for (cl_uint i = 0; !freeFunction && pointers && i < count; ++i) {
        if (Handle* handle = findHandle(pointers[i], ObjectKind::Svm); dropReference(handle))
            emit(wire::FreedRecord{handle->id.get()});
    }
}

} // namespace gapline::inject::tracer
