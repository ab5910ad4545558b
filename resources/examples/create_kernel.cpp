// clCreateKernel takes a tenth of the run. The kernel is created for each launch, which costs next to nothing on some
// drivers and hundreds of times as much on others.

#include "example.h"

namespace {

constexpr size_t kCount = 64;
constexpr int kFrames = 50;
constexpr int kLaunchesPerFrame = 100;

float simulate(const Example& example)
{
    const cl::Program program = example.build("kernel void count(global float* v) { v[get_global_id(0)] += 1; }");
    const cl::Buffer buffer = example.zeros(kCount);
    const cl::Kernel kept = example.isFixed ? cl::Kernel(program, "count") : cl::Kernel();

    float result = 0;
    for (int frame = 0; frame < kFrames; ++frame) {
        for (int step = 0; step < kLaunchesPerFrame; ++step) {
            cl::Kernel kernel = example.isFixed ? kept : cl::Kernel(program, "count");
            kernel.setArg(0, buffer);
            example.queue.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(kCount));
        }
        example.queue.enqueueReadBuffer(buffer, CL_TRUE, 0, sizeof result, &result);
    }
    return result;
}

} // namespace

int main(int argc, char** argv)
{
    return Example::run(argc, argv, simulate);
}
