// A user's own preloaded library: it reports each clFinish, and passes that and getuid on through RTLD_NEXT.

#include "collector/inject/core/opencl.h"

#include <cstdio>
#include <dlfcn.h>
#include <unistd.h>

GAPLINE_EXPORT cl_int clFinish(cl_command_queue queue)
{
    std::puts("preload saw clFinish");
    return reinterpret_cast<decltype(&clFinish)>(dlsym(RTLD_NEXT, "clFinish"))(queue);
}

/// If RTLD_NEXT counted from the tracer, this would find itself or skip a library.
GAPLINE_EXPORT uid_t getuid() noexcept
{
    return reinterpret_cast<decltype(&getuid)>(dlsym(RTLD_NEXT, "getuid"))();
}
