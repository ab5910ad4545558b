#pragma once

// Waits and event queries. Before a wait returns to the program, the stamps of all that it covered are published.

#include "collector/inject/tracer/call.h"

namespace gapline::inject::tracer {

void emitWaitList(cl_uint count, const cl_event* events);

cl_int finish(Call& call, PointerTo<Function::clFinish> real, cl_command_queue queue);
cl_int waitForEvents(Call& call, PointerTo<Function::clWaitForEvents> real, cl_uint count, const cl_event* events);
cl_int getEventInfo(Call& call, PointerTo<Function::clGetEventInfo> real, cl_event event, cl_event_info name,
                    size_t capacity, void* value, size_t* sizeOut);
cl_int getEventProfilingInfo(Call& call, PointerTo<Function::clGetEventProfilingInfo> real, cl_event event,
                             cl_profiling_info name, size_t capacity, void* value, size_t* sizeOut);

} // namespace gapline::inject::tracer
