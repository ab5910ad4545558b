#pragma once

// The OpenCL headers with every version's functions, and each traced function's type.

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_0_APIS
#define CL_USE_DEPRECATED_OPENCL_2_1_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#define CL_ENABLE_BETA_EXTENSIONS
#include <CL/cl_icd.h>

#include "collector/wire/functions.h"

#include <tuple>

namespace gapline::inject {

using wire::Function;

/// The clCommand*KHR functions changed their parameters between versions of cl_khr_command_buffer. All are integers
/// or pointers, so passing on more words than any version has serves every version.
using Word = uintptr_t;
using AnyVersion = cl_int (*)(cl_command_buffer_khr, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word,
                              Word, Word, Word, Word, Word, Word);

/// For extensions that older headers lack: what stands between the queue and the wait list.
template <class... Middle>
using Enqueuer = cl_int (*)(cl_command_queue, Middle..., cl_uint, const cl_event*, cl_event*);
using NvidiaBufferMaker = cl_mem (*)(cl_context, cl_mem_flags, cl_bitfield, size_t, void*, cl_int*);
using MipmapEnqueuer = Enqueuer<cl_mem, cl_mem, cl_uint, const size_t*, const size_t*>;
using SemaphoreEnqueuer = Enqueuer<cl_uint, const void*, const void*>;
using HostPipeEnqueuer = Enqueuer<cl_program, const char*, cl_bool, void*, size_t>;

template <Function>
struct Signature;

/// For an extension's function that has the parameters of a core one.
template <Function F>
using Like = typename Signature<F>::Pointer;

#define CORE(name, ...)                                                                                                \
    template <>                                                                                                        \
    struct Signature<Function::name> {                                                                                 \
        using Pointer = decltype(cl_icd_dispatch::name);                                                               \
    };
#define EXTENSION(name, signature, ...)                                                                                \
    template <>                                                                                                        \
    struct Signature<Function::name> {                                                                                 \
        using Pointer = signature;                                                                                     \
    };
#include "model/base/functions.def"

template <Function F>
using PointerTo = typename Signature<F>::Pointer;

template <class Pointer>
struct Parts;

template <class R, class... Args>
struct Parts<R (*)(Args...)> {
    using Result = R;
    using Arguments = std::tuple<Args...>;
};

template <Function F>
using ResultOf = typename Parts<PointerTo<F>>::Result;

} // namespace gapline::inject

#define GAPLINE_EXPORT extern "C" __attribute__((visibility("default")))
