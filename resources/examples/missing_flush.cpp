// Submit time dwarfs work time. Each round uploads its input and then works on the host, to overlap the two. But some
// drivers submit nothing until a flush, so the upload only starts when the blocking read forces it.

#include "example.h"

namespace {

constexpr size_t kCount = 4 << 20;
constexpr int kRounds = 20;

float simulate(const Example& example)
{
    cl::Kernel scale(example.build("kernel void scale(global float* v) { v[get_global_id(0)] *= 2; }"), "scale");
    const cl::Buffer buffer = example.zeros(kCount);
    const std::vector<float> input(kCount, 1);
    scale.setArg(0, buffer);

    float result = 0;
    for (int round = 0; round < kRounds; ++round) {
        example.queue.enqueueWriteBuffer(buffer, CL_FALSE, 0, kCount * sizeof(float), input.data());
        if (example.isFixed)
            example.queue.flush();
        Example::workOnHost(std::chrono::milliseconds(2));
        example.queue.enqueueNDRangeKernel(scale, cl::NullRange, cl::NDRange(kCount));
        example.queue.enqueueReadBuffer(buffer, CL_TRUE, 0, sizeof result, &result);
    }
    return result;
}

} // namespace

int main(int argc, char** argv)
{
    return Example::run(argc, argv, simulate);
}
