// A loader without layers, as NVIDIA's is. It loads the one driver that GAPLINE_PLAIN_DRIVER names, so a test can also
// tell that the program's own loader was not swapped for another.

#include "collector/inject/core/opencl.h"

#include <cstdlib>
#include <dlfcn.h>

namespace {

using gapline::inject::Word;

const cl_icd_dispatch& tableOf(Word object)
{
    return **reinterpret_cast<const cl_icd_dispatch**>(object); // NOLINT(performance-no-int-to-ptr)
}

} // namespace

GAPLINE_EXPORT cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id* platforms, cl_uint* countOut)
{
    const char* path = getenv("GAPLINE_PLAIN_DRIVER");
    void* driver = path ? dlopen(path, RTLD_NOW) : nullptr;
    if (!driver)
        return CL_PLATFORM_NOT_FOUND_KHR;
    const auto lookUp = reinterpret_cast<void* (*)(const char*)>(dlsym(driver, "clGetExtensionFunctionAddress"));
    return reinterpret_cast<decltype(&clGetPlatformIDs)>(lookUp("clIcdGetPlatformIDsKHR"))(capacity, platforms,
                                                                                           countOut);
}

// Every parameter of the API is a word or less, so one signature forwards them all. The label gives it the API's name.
#define WORDS(T) T a, T b, T c, T d, T e, T f, T g, T h, T i, T j, T k, T l, T m, T n
#define FORWARD(name, object)                                                                                          \
    GAPLINE_EXPORT Word forward_##name(WORDS(Word)) __asm__(#name);                                                    \
    Word forward_##name(WORDS(Word))                                                                                   \
    {                                                                                                                  \
        return reinterpret_cast<Word (*)(WORDS(Word))>(reinterpret_cast<void*>(tableOf(object).name))(WORDS());        \
    }
#define FIRST_OF(list) (*reinterpret_cast<const Word*>(list)) // NOLINT(performance-no-int-to-ptr)

FORWARD(clGetPlatformInfo, a)
FORWARD(clGetDeviceIDs, a)
FORWARD(clGetDeviceInfo, a)
FORWARD(clCreateContext, FIRST_OF(c))
FORWARD(clCreateCommandQueue, a)
FORWARD(clGetCommandQueueInfo, a)
FORWARD(clCreateBuffer, a)
FORWARD(clEnqueueWriteBuffer, a)
FORWARD(clFinish, a)
FORWARD(clGetEventInfo, a)
FORWARD(clGetEventProfilingInfo, a)
FORWARD(clRetainEvent, a)
FORWARD(clReleaseEvent, a)
