// Loops with one fault each, for holding a predicted saving against the measured one: `fixable RULE
// faulty|fixed:ROUNDS`. Each prints its device, then the nanoseconds that its loop took. On a CPU the host and the
// kernels compete for cores, so each kernel is one work-item, whose time the fix leaves alone.

#include "tests/bench/fixable_loop.h"

#include <numeric>

using namespace scenario;

SCENARIO(sync_after_each)
{
    const Loop loop(argument);
    loop.measure([&] {
        for (int i = 0; i < 40; ++i) {
            loop.run(loop.spin, loop.buffer, 3000);
            if (!loop.isFixed)
                ok(clFinish(loop.queue));
        }
        loop.read();
    });
}

SCENARIO(create_kernel_in_loop)
{
    // As a library does that sets up all its kernels for each call, and then needs one.
    const Loop loop(argument);
    loop.measure([&] {
        for (int i = 0; i < 100 && !loop.isFixed; ++i)
            ok(clReleaseKernel(clCreateKernel(loop.spinProgram, "spin", Checked())));
        loop.run(loop.spin, loop.buffer, 3000);
        loop.read();
    });
}

SCENARIO(rebuild)
{
    const Loop loop(argument);
    loop.measure([&] {
        cl_program program = loop.isFixed ? nullptr : loop.build();
        cl_kernel kernel = program ? clCreateKernel(program, "spin", Checked()) : loop.spin;
        loop.run(kernel, loop.buffer, 100'000);
        loop.read();
        if (program) {
            ok(clReleaseKernel(kernel));
            ok(clReleaseProgram(program));
        }
    });
}

SCENARIO(small_transfers)
{
    const Loop loop(argument);
    const std::array<cl_int, Rig::kCount> values{};
    loop.measure([&] {
        const size_t step = loop.isFixed ? Rig::kBytes : sizeof(cl_int);
        for (size_t offset = 0; offset < Rig::kBytes; offset += step)
            ok(clEnqueueWriteBuffer(loop.queue, loop.buffer, CL_TRUE, offset, step, values.data(), 0, nullptr,
                                    nullptr));
        loop.run(loop.spin, loop.buffer, 50'000);
        loop.read();
    });
}

SCENARIO(buffer_churn)
{
    constexpr size_t kBytes = size_t{64} << 20;
    const Loop loop(argument);
    cl_mem kept = loop.newBuffer(kBytes);
    loop.run(loop.spin, kept, 0);
    loop.read();
    loop.measure([&] {
        cl_mem memory = loop.isFixed ? kept : loop.newBuffer(kBytes);
        loop.run(loop.spin, memory, 3000);
        loop.read();
        if (!loop.isFixed)
            ok(clReleaseMemObject(memory));
    });
}

SCENARIO(queue_churn)
{
    // As a library does that opens its queues for each call, and then needs none of them.
    const Loop loop(argument);
    loop.measure([&] {
        for (int i = 0; i < 100 && !loop.isFixed; ++i)
            ok(clReleaseCommandQueue(loop.newQueue()));
        loop.run(loop.spin, loop.buffer, 3000);
        loop.read();
    });
}

SCENARIO(read_back_each_step)
{
    const Loop loop(argument);
    loop.measure([&] {
        for (int i = 1; i <= 100; ++i) {
            loop.run(loop.spin, loop.buffer, 3000);
            if (!loop.isFixed || i == 100)
                loop.read();
        }
    });
}

SCENARIO(constant_upload)
{
    const Loop loop(argument);
    cl_mem constant = loop.newBuffer(sizeof(cl_uint));
    const cl_uint value = 1;
    loop.measure([&] {
        for (int i = 0; i < 40; ++i) {
            if (!loop.isFixed)
                ok(clEnqueueWriteBuffer(loop.queue, constant, CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr));
            loop.run(loop.spin, constant, 3000);
        }
        loop.read();
    });
}

SCENARIO(repeated_upload)
{
    const Loop loop(argument);
    std::vector<int> table(size_t{4} << 20);
    std::iota(table.begin(), table.end(), 0);
    const size_t bytes = table.size() * sizeof(int);
    cl_mem memory = loop.newBuffer(bytes);
    const auto upload = [&] {
        ok(clEnqueueWriteBuffer(loop.queue, memory, CL_TRUE, 0, bytes, table.data(), 0, nullptr, nullptr));
    };
    upload();
    loop.measure([&] {
        if (!loop.isFixed)
            upload();
        loop.run(loop.spin, memory, 100'000);
        loop.read();
    });
}

SCENARIO(round_trip)
{
    const Loop loop(argument);
    std::vector<char> data(size_t{8} << 20, 1);
    cl_mem memory = loop.newBuffer(data.size());
    loop.measure([&] {
        loop.run(loop.spin, memory, 100'000);
        if (loop.isFixed)
            return;
        ok(clEnqueueReadBuffer(loop.queue, memory, CL_TRUE, 0, data.size(), data.data(), 0, nullptr, nullptr));
        ok(clEnqueueWriteBuffer(loop.queue, memory, CL_TRUE, 0, data.size(), data.data(), 0, nullptr, nullptr));
    });
}
