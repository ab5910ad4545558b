#pragma once

#include "collector/inject/lab/remedies/call.h"

namespace gapline::remedies {

template <class Pointer>
struct HookOf;

template <class R, class... Args>
struct HookOf<R (*)(Args...)> {
    using Type = R(const Call&, Args...);
};

#define HOOK(name, function) HookOf<tracer::PointerTo<Function::name>>::Type function;
#define COMMAND(...)
#include "collector/inject/lab/remedies/hooks.def"

// An object that a function without a hook has made.
void noteMade(const Call& call, cl_context context);
void noteMade(const Call& call, cl_command_queue queue);
void noteMade(const Call& call, cl_mem memory);
void noteMade(const Call& call, cl_program program);

/// Before a function without a hook changes a kernel.
void noteChange(cl_kernel kernel);
/// The same for a program. False if the driver would refuse to compile it, because it has kernels.
bool noteChange(const Call& call, cl_program program, bool compiles);

/// Before clSetKernelExecInfo, in any of its forms.
void noteExecInfo(cl_kernel kernel, cl_uint name, size_t bytes, const void* value);
/// Before SVM or USM is allocated.
void noteAllocation();

/// Makes every wait that was left out.
void payDebts();

/// From now on no remedy is applied in this process.
void goBlind();

} // namespace gapline::remedies
