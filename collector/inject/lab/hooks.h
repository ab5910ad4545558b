#pragma once

// The hooks that model/base/functions.def names. They keep the model of objects.h up to date, and are where a remedy or
// the capture steps in. entry_points.cpp says what each kind is given.

#include "collector/inject/lab/call.h"

namespace gapline::inject::lab {

template <class R, class... Args>
auto hookLike(R (*)(Args...)) -> R (*)(const Call&, Args...);

/// The type of a hook that replaces the function: it takes the call, and then all of the arguments.
template <Function F>
using Hook = std::remove_pointer_t<decltype(hookLike(PointerTo<F>()))>;

// queues.cpp
void noteContext(const Call& call, cl_context context);
void dropContextReference(const Call& call, cl_context handle);
Hook<Function::clGetContextInfo> getContextInfo;
void noteQueue(const Call& call, cl_command_queue handle, cl_context context, cl_device_id device);
Hook<Function::clRetainCommandQueue> retainQueue;
Hook<Function::clReleaseCommandQueue> releaseQueue;
Hook<Function::clFinish> finish;

// events.cpp
Hook<Function::clCreateUserEvent> createUserEvent;
void noteUserEventStatus(const Call& call, cl_event event, cl_int status);
Hook<Function::clWaitForEvents> waitForEvents;
Hook<Function::clGetEventProfilingInfo> getEventTime;
Hook<Function::clGetEventInfo> getEventInfo;
Hook<Function::clSetEventCallback> setEventCallback;
void noteEventRelease(const Call& call, cl_event handle);

// memory.cpp
Hook<Function::clCreateBuffer> createBuffer;
void noteMemory(const Call& call, cl_mem handle);
void noteGraphicsMemory(const Call& call, cl_mem handle);
void noteMemoryRetain(const Call& call, cl_mem handle);
Hook<Function::clReleaseMemObject> releaseMemory;
void correctMemoryInfo(const Call& call, cl_mem handle, cl_mem_info name, size_t capacity, void* value);
void noteDestructor(const Call& call, cl_mem handle);
void noteSampler(const Call& call, cl_sampler sampler);
void noteSvm(const Call& call, void* pointer, cl_context context, cl_svm_mem_flags flags, size_t bytes);
void noteHostUsm(const Call& call, void* pointer, cl_context context, const void* options, size_t bytes);
void noteDeviceUsm(const Call& call, void* pointer, cl_context context, cl_device_id device, const void* options,
                   size_t bytes);
void noteFree(const Call& call, cl_context context, void* pointer);

// programs.cpp
void noteSource(const Call& call, cl_program handle, cl_context context, cl_uint count, const char** strings,
                const size_t* lengths);
Hook<Function::clCreateProgramWithBinary> createFromBinary;
void noteIl(const Call& call, cl_program handle, cl_context context, const void* il, size_t bytes);
void noteBuiltIn(const Call& call, cl_program handle, cl_context context);
void noteLinked(const Call& call, cl_program handle, cl_context context, cl_uint deviceCount,
                const cl_device_id* devices, const char* options, cl_uint partCount, const cl_program* parts);
void noteProgramChange(const Call& call, cl_program handle);
void noteConstant(const Call& call, cl_program handle, cl_uint id, size_t bytes, const void* value);
Hook<Function::clReleaseProgram> releaseProgram;
Hook<Function::clBuildProgram> buildProgram;
Hook<Function::clCompileProgram> compileProgram;
Hook<Function::clGetProgramInfo> getProgramInfo;
Hook<Function::clGetProgramBuildInfo> getBuildInfo;

// kernels.cpp
Hook<Function::clCreateKernel> createKernel;
Hook<Function::clCreateKernelsInProgram> createKernels;
void noteClone(const Call& call, cl_kernel handle, cl_kernel original);
Hook<Function::clReleaseKernel> releaseKernel;
void noteArgument(const Call& call, cl_kernel handle, cl_uint index, size_t bytes, const void* value);
void notePointerArgument(const Call& call, cl_kernel handle, cl_uint index, const void* pointer);
Hook<Function::clSetKernelExecInfo> setExecInfo;
Hook<Function::clGetKernelWorkGroupInfo> getWorkGroupInfo;
void correctKernelInfo(const Call& call, cl_kernel handle, cl_kernel_info name, size_t capacity, void* value);

// launches.cpp
Hook<Function::clEnqueueNDRangeKernel> launchRange;
Hook<Function::clEnqueueTask> launchTask;
/// The kernel is the fourth parameter in every version of the extension.
void noteRecordedLaunch(const Call& call, cl_command_buffer_khr buffer, Word queue, Word properties, Word kernel);

// remedies/uploads.cpp and remedies/results.cpp
Hook<Function::clEnqueueWriteBuffer> writeBuffer;
Hook<Function::clEnqueueReadBuffer> readBuffer;
Hook<Function::clEnqueueReadBufferRect> readRect;
Hook<Function::clEnqueueReadImage> readImage;
Hook<Function::clEnqueueMapBuffer> mapBuffer;
Hook<Function::clEnqueueMapImage> mapImage;

} // namespace gapline::inject::lab
