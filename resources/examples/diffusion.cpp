// Heat spreading over a plate. Each round uploads the plate, runs a few steps and reads it back to check it on the
// host, so the device idles while the host looks: a timeline with every kind of slice in it.

#include "example.h"

#include <cmath>

#include <gapline/phases.h>

namespace {

constexpr size_t kSide = 1024;
constexpr size_t kBytes = kSide * kSide * sizeof(float);
constexpr int kRounds = 24;
constexpr int kStepsPerRound = 3;

constexpr const char* kSource = R"(
kernel void diffuse(global const float* in, global float* out)
{
    const int x = get_global_id(0), y = get_global_id(1), side = get_global_size(0);
    const float around = in[y * side + max(x - 1, 0)] + in[y * side + min(x + 1, side - 1)]
                       + in[max(y - 1, 0) * side + x] + in[min(y + 1, side - 1) * side + x];
    out[y * side + x] = 0.2f * (in[y * side + x] + around);
}
)";

double rootMeanSquare(const std::vector<float>& plate)
{
    double sum = 0;
    for (const double heat : plate)
        sum += heat * heat;
    return std::sqrt(sum / static_cast<double>(plate.size()));
}

void simulate()
{
    gapline_phase_begin("set-up");
    const cl::Device device = chooseDevice();
    const cl::Context context(device);
    const cl::CommandQueue queue(context, device);
    cl::Kernel diffuse(cl::Program(context, kSource, true), "diffuse");
    cl::Buffer current(context, CL_MEM_READ_WRITE, kBytes);
    cl::Buffer next(context, CL_MEM_READ_WRITE, kBytes);
    std::vector<float> plate(kSide * kSide, 20);
    gapline_phase_end();

    double heat = 0;
    for (int round = 0; round < kRounds; ++round) {
        const gapline::Phase phase("round");
        plate[kSide * kSide / 2 + kSide / 2] += 10000;
        queue.enqueueWriteBuffer(current, CL_FALSE, 0, kBytes, plate.data());
        for (int step = 0; step < kStepsPerRound; ++step) {
            diffuse.setArg(0, current);
            diffuse.setArg(1, next);
            queue.enqueueNDRangeKernel(diffuse, cl::NullRange, cl::NDRange(kSide, kSide));
            std::swap(current, next);
        }
        queue.enqueueReadBuffer(current, CL_TRUE, 0, kBytes, plate.data());
        heat = rootMeanSquare(plate);
    }
    std::printf("%d rounds on %s; heat %.2f\n", kRounds, device.getInfo<CL_DEVICE_NAME>().c_str(), heat);
}

} // namespace

int main()
{
    try {
        simulate();
        return 0;
    } catch (const cl::Error& error) {
        std::fprintf(stderr, "diffusion: %s failed with error %d\n", error.what(), error.err());
        return 1;
    }
}
