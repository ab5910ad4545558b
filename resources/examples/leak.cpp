// A leak of references. A helper retains each buffer that it is given and never releases it, so every round's buffer
// stays alive. On some drivers each launch then gets slower, and a sampling profiler blames some other function.

#include "example.h"

namespace {

constexpr size_t kCount = 1 << 16;
constexpr int kRounds = 400;

void launch(const Example& example, cl::Kernel& kernel, cl_mem buffer)
{
    clRetainMemObject(buffer);
    clSetKernelArg(kernel(), 0, sizeof(cl_mem), &buffer);
    example.queue.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(kCount));
    if (example.isFixed)
        clReleaseMemObject(buffer);
}

float simulate(const Example& example)
{
    cl::Kernel ramp(example.build("kernel void ramp(global float* v) { v[get_global_id(0)] = get_global_id(0) + 1; }"),
                    "ramp");
    float sum = 0;
    for (int round = 0; round < kRounds; ++round) {
        const cl::Buffer buffer(example.context, CL_MEM_READ_WRITE, kCount * sizeof(float));
        launch(example, ramp, buffer());
        float first = 0;
        example.queue.enqueueReadBuffer(buffer, CL_TRUE, 0, sizeof first, &first);
        sum += first;
    }
    return sum;
}

} // namespace

int main(int argc, char** argv)
{
    return Example::run(argc, argv, simulate);
}
