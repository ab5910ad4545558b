// Removing clFinish doubles the speed. Each frame is forty small kernels on an in-order queue, with a wait after each
// that the queue makes needless.

#include "example.h"

namespace {

constexpr size_t kCount = 4096;
constexpr int kFrames = 100;
constexpr int kKernelsPerFrame = 40;

float simulate(const Example& example)
{
    cl::Kernel relax(example.build("kernel void relax(global float* v) { v[get_global_id(0)] += 0.25f; }"), "relax");
    const cl::Buffer buffer = example.zeros(kCount);
    relax.setArg(0, buffer);

    float result = 0;
    for (int frame = 0; frame < kFrames; ++frame) {
        for (int step = 0; step < kKernelsPerFrame; ++step) {
            example.queue.enqueueNDRangeKernel(relax, cl::NullRange, cl::NDRange(kCount));
            if (!example.isFixed)
                example.queue.finish();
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
