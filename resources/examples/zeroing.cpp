// Zeroing a small buffer kills performance. `scatter` sums into it with compare-and-swap. The first rounds do not zero
// it, and a float that has grown large no longer changes, so no swap ever retries: fast, and wrong. Once `wipe` zeroes
// it the work-items contend. The fix sums within each work-group first.

#include "example.h"

namespace {

constexpr size_t kBins = 16;
constexpr size_t kItems = 1 << 16;
constexpr size_t kGroupSize = 256;
constexpr int kRounds = 40;

constexpr const char* kSource = R"(
void add(volatile global float* sum, float value)
{
    uint seen = as_uint(*sum), expected;
    do {
        expected = seen;
        seen = atomic_cmpxchg((volatile global uint*)sum, expected, as_uint(as_float(expected) + value));
    } while (seen != expected);
}

kernel void wipe(global float* bins) { bins[get_global_id(0)] = 0; }

kernel void scatter(global float* bins, int sumsFirst)
{
    local int count;
    if (!sumsFirst) {
        add(bins + get_group_id(0) % 16, 1);
        return;
    }
    if (get_local_id(0) == 0)
        count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&count);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        add(bins + get_group_id(0) % 16, count);
}
)";

float simulate(const Example& example)
{
    const cl::Program program = example.build(kSource);
    cl::Kernel wipe(program, "wipe");
    cl::Kernel scatter(program, "scatter");
    std::vector<float> sums(kBins, 1e12F);
    const cl::Buffer bins(example.context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, kBins * sizeof(float),
                          sums.data());
    wipe.setArg(0, bins);
    scatter.setArg(0, bins);
    scatter.setArg(1, static_cast<cl_int>(example.isFixed));

    for (int round = 0; round < 2 * kRounds; ++round) {
        if (example.isFixed || round >= kRounds)
            example.queue.enqueueNDRangeKernel(wipe, cl::NullRange, cl::NDRange(kBins));
        example.queue.enqueueNDRangeKernel(scatter, cl::NullRange, cl::NDRange(kItems), cl::NDRange(kGroupSize));
    }
    example.queue.enqueueReadBuffer(bins, CL_TRUE, 0, kBins * sizeof(float), sums.data());
    return sums[0];
}

} // namespace

int main(int argc, char** argv)
{
    return Example::run(argc, argv, simulate);
}
