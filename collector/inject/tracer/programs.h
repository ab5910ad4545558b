#pragma once

// Records programs, their builds, their kernels and the kernels' arguments. See objects.h for what a note is.

#include "collector/inject/tracer/call.h"

namespace gapline::inject::tracer {

void noteProgram(Call& call, cl_program program);
void noteProgramSource(Call& call, cl_program program, cl_context context, cl_uint count, const char** strings,
                       const size_t* lengths);

void noteProgramBinary(Call& call, cl_program program, cl_context context, cl_uint count, const cl_device_id* devices,
                       const size_t* lengths, const unsigned char** binaries);
void noteProgramIl(Call& call, cl_program program, cl_context context, const void* il, size_t bytes);

/// Runs after a failed build too, which is when the log matters.
void noteBuild(Call& call, cl_program program, const char* options, bool hasCallback);

void noteKernel(Call& call, cl_kernel kernel, cl_program program, const char* name);
void noteClonedKernel(Call& call, cl_kernel kernel);
cl_int createKernelsInProgram(Call& call, PointerTo<Function::clCreateKernelsInProgram> real, cl_program program,
                              cl_uint capacity, cl_kernel* kernels, cl_uint* countOut);

Handle* adoptKernel(const Loader& loader, cl_kernel kernel);

/// The entry of a kernel that the driver has accepted, which is made now if its creation went unseen.
inline Handle* kernelFor(const Loader& loader, cl_kernel kernel)
{
    Handle* handle = findHandle(kernel, ObjectKind::Kernel);
    return handle ? handle : adoptKernel(loader, kernel);
}

void noteExecInfo(Call& call, cl_int result, cl_kernel kernel, cl_uint name, size_t bytes, const void* value);

/// The kernel is the fourth parameter in every version of the extension.
void noteRecordedLaunch(Call& call, cl_int result, cl_command_buffer_khr buffer, Word queue, Word properties,
                        Word kernel);

inline void notePointerArgument(Call& call, cl_int /*result*/, cl_kernel /*kernel*/, cl_uint index, const void* pointer)
{
    call.record.detail = static_cast<int32_t>(index);
    emit(wire::KernelArgumentRecord{ObjectId::None, addressOf(pointer)});
}

} // namespace gapline::inject::tracer
