// A library between a program and OpenCL. It is built into a site-packages folder, where it is not the user's code.

#include "collector/inject/core/opencl.h"

namespace {

[[gnu::noinline]] void runPass(cl_command_queue queue, cl_kernel kernel, size_t count)
{
    clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &count, nullptr, 0, nullptr, nullptr);
    clFinish(queue); // The library's wait.
}

} // namespace

extern "C" [[gnu::visibility("default")]] void smooth(cl_command_queue queue, cl_kernel kernel, size_t count)
{
    for (int pass = 0; pass < 300; ++pass)
        runPass(queue, kernel, count);
}

extern "C" [[gnu::visibility("default")]] void smoothFlush(cl_command_queue queue)
{
    clFlush(queue); // The library's flush.
}
