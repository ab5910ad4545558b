#pragma once

// What each kind of command works on. A description takes the enqueue's leading arguments after the first, and runs
// only after success.

#include "collector/inject/tracer/enqueue.h"

namespace gapline::inject::tracer {

using Sizes = const size_t*;

inline void describeNothing(Command& /*command*/) {}

void describeLaunch(Command& command, cl_kernel kernel, cl_uint dimensions, Sizes origin, Sizes size, Sizes groupSize);
void describeTask(Command& command, cl_kernel kernel);
void describeCommandBuffer(Command& command, const cl_command_queue* queues, cl_command_buffer_khr buffer);

void describeRead(Command& command, cl_mem buffer, cl_bool blocking, size_t offset, size_t bytes, const void* host);
void describeWrite(Command& command, cl_mem buffer, cl_bool blocking, size_t offset, size_t bytes, const void* host);
void describeCopy(Command& command, cl_mem from, cl_mem to, size_t fromOffset, size_t toOffset, size_t bytes);
void describeFill(Command& command, cl_mem buffer, const void* pattern, size_t patternBytes, size_t offset,
                  size_t bytes);
void describeMap(Command& command, cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset, size_t bytes);
void describeUnmap(Command& command, cl_mem memory, void* host);
void describeMigrate(Command& command, cl_uint count, const cl_mem* objects);

void describeReadRect(Command& command, cl_mem buffer, cl_bool blocking, Sizes origin, Sizes hostOrigin, Sizes region,
                      size_t rowPitch, size_t slicePitch, size_t hostRowPitch, size_t hostSlicePitch, const void* host);
void describeWriteRect(Command& command, cl_mem buffer, cl_bool blocking, Sizes origin, Sizes hostOrigin, Sizes region,
                       size_t rowPitch, size_t slicePitch, size_t hostRowPitch, size_t hostSlicePitch,
                       const void* host);
/// Between two buffers or two images.
void describeCopyRect(Command& command, cl_mem from, cl_mem to, Sizes fromOrigin, Sizes toOrigin, Sizes region);

void describeReadImage(Command& command, cl_mem image, cl_bool blocking, Sizes origin, Sizes region, size_t rowPitch,
                       size_t slicePitch, const void* host);
void describeWriteImage(Command& command, cl_mem image, cl_bool blocking, Sizes origin, Sizes region, size_t rowPitch,
                        size_t slicePitch, const void* host);
void describeFillImage(Command& command, cl_mem image, const void* colour, Sizes origin, Sizes region);
void describeImageToBuffer(Command& command, cl_mem image, cl_mem buffer, Sizes origin, Sizes region, size_t offset);
void describeBufferToImage(Command& command, cl_mem buffer, cl_mem image, size_t offset, Sizes origin, Sizes region);
void describeMapImage(Command& command, cl_mem image, cl_bool blocking, cl_map_flags flags, Sizes origin, Sizes region);

void describePointerCopy(Command& command, cl_bool blocking, void* to, const void* from, size_t bytes);
void describePointerFill(Command& command, void* to, const void* pattern, size_t patternBytes, size_t bytes);
void describePointerSet(Command& command, void* to, cl_int value, size_t bytes);
void describePointerRange(Command& command, const void* pointer, size_t bytes);
void describeSvmMap(Command& command, cl_bool blocking, cl_map_flags flags, void* pointer, size_t bytes);
void describeSvmUnmap(Command& command, void* pointer);
void describeSvmFree(Command& command, cl_uint count, void** pointers,
                     void(CL_CALLBACK* freeFunction)(cl_command_queue, cl_uint, void**, void*));

} // namespace gapline::inject::tracer
