#pragma once

#include "collector/wire/clock.h"
#include "tests/targets/scenario.h"

#include <array>

namespace scenario {

inline constexpr const char* kSpinSource = R"(
kernel void spin(global uint* out, int steps)
{
    uint x = out[0];
    for (int i = 0; i < steps; ++i)
        x = x * 1664525u + (x >> 7);
    out[0] = x;
}
)";

/// Takes `faulty:ROUNDS` or `fixed:ROUNDS`.
struct Loop : Rig {
    explicit Loop(const std::string& argument)
        : isFixed(argument.starts_with("fixed")), rounds(std::stoi(argument.substr(argument.find(':') + 1))),
          spinProgram(build()), spin(clCreateKernel(spinProgram, "spin", Checked()))
    {
        run(spin, buffer, 0);
        read();
    }

    cl_program build() const
    {
        const char* source = kSpinSource;
        cl_program built = clCreateProgramWithSource(context, 1, &source, nullptr, Checked());
        ok(clBuildProgram(built, 0, nullptr, nullptr, nullptr, nullptr));
        return built;
    }

    void run(cl_kernel which, cl_mem memory, cl_int steps) const
    {
        const size_t one = 1;
        ok(clSetKernelArg(which, 0, sizeof(cl_mem), &memory));
        ok(clSetKernelArg(which, 1, sizeof steps, &steps));
        ok(clEnqueueNDRangeKernel(queue, which, 1, nullptr, &one, &one, 0, nullptr, nullptr));
    }

    template <class Body>
    void measure(Body body) const
    {
        const int64_t startNs = gapline::wire::nowNs();
        for (int round = 0; round < rounds; ++round)
            body();
        read();
        std::printf("%s\n%ld\n", info<std::array<char, 256>>(clGetDeviceInfo, device, CL_DEVICE_NAME).data(),
                    gapline::wire::nowNs() - startNs);
    }

    bool isFixed;
    int rounds;
    cl_program spinProgram;
    cl_kernel spin;
};

} // namespace scenario
