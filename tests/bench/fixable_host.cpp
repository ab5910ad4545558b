// More loops for `fixable`: faults in the host's memory, threads and use of several devices.

#include "tests/bench/fixable_loop.h"

#include <cstring>
#include <sys/mman.h>
#include <thread>

using namespace scenario;

namespace {

constexpr size_t kLargeBytes = size_t{40} << 20;
constexpr cl_int kLongSteps = 1'000'000;

/// As an allocator gives a large block, without depending on its thresholds.
void* newPages()
{
    return mmap(nullptr, kLargeBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/// A kernel with its own buffer, on some queue.
struct Lane {
    Lane(cl_context context, cl_program program, cl_command_queue itsQueue)
        : queue(itsQueue), kernel(clCreateKernel(program, "spin", Checked()))
    {
        memory = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof value, &value, Checked());
        ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &memory));
        ok(clSetKernelArg(kernel, 1, sizeof kLongSteps, &kLongSteps));
        launch();
        read();
    }

    void launch() const
    {
        const size_t one = 1;
        ok(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, &one, 0, nullptr, nullptr));
    }

    void read() { ok(clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr)); }

    cl_command_queue queue;
    cl_kernel kernel;
    cl_uint value = 1;
    cl_mem memory = nullptr;
};

Lane laneOn(cl_device_id device)
{
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, Checked());
    const char* source = kSpinSource;
    cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, Checked());
    ok(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
    return {context, program, clCreateCommandQueue(context, device, 0, Checked())};
}

} // namespace

SCENARIO(cold_host_memory)
{
    const Loop loop(argument);
    cl_mem memory = loop.newBuffer(kLargeBytes);
    void* kept = std::memset(newPages(), 1, kLargeBytes);
    ok(clEnqueueWriteBuffer(loop.queue, memory, CL_TRUE, 0, kLargeBytes, kept, 0, nullptr, nullptr));
    loop.measure([&] {
        void* frame = loop.isFixed ? kept : newPages();
        loop.run(loop.spin, memory, 100'000);
        ok(clEnqueueReadBuffer(loop.queue, memory, CL_TRUE, 0, kLargeBytes, frame, 0, nullptr, nullptr));
        if (!loop.isFixed)
            munmap(frame, kLargeBytes);
    });
}

SCENARIO(upload_of_constant)
{
    const Loop loop(argument);
    cl_mem memory = loop.newBuffer(kLargeBytes);
    const std::vector<char> zeros(kLargeBytes);
    loop.measure([&] {
        const cl_uint zero = 0;
        if (loop.isFixed)
            ok(clEnqueueFillBuffer(loop.queue, memory, &zero, sizeof zero, 0, kLargeBytes, 0, nullptr, nullptr));
        else
            ok(clEnqueueWriteBuffer(loop.queue, memory, CL_TRUE, 0, kLargeBytes, zeros.data(), 0, nullptr, nullptr));
        loop.run(loop.spin, memory, 100'000);
        loop.read();
    });
}

SCENARIO(needless_map_copy)
{
    const Loop loop(argument);
    cl_mem memory = loop.newBuffer(kLargeBytes);
    const cl_map_flags flags = loop.isFixed ? CL_MAP_WRITE_INVALIDATE_REGION : CL_MAP_WRITE;
    loop.measure([&] {
        void* data =
            clEnqueueMapBuffer(loop.queue, memory, CL_TRUE, flags, 0, kLargeBytes, 0, nullptr, nullptr, Checked());
        std::memset(data, 1, kLargeBytes);
        ok(clEnqueueUnmapMemObject(loop.queue, memory, data, 0, nullptr, nullptr));
        loop.run(loop.spin, memory, 3000);
    });
}

SCENARIO(shared_queue)
{
    const Loop loop(argument);
    Lane own(loop.context, loop.spinProgram, loop.queue);
    Lane other(loop.context, loop.spinProgram, loop.isFixed ? loop.newQueue() : loop.queue);
    const auto step = [](Lane& lane) {
        lane.launch();
        lane.read();
    };
    const std::jthread worker([&] {
        for (int round = 0; round < loop.rounds; ++round)
            step(other);
    });
    loop.measure([&] { step(own); });
}

SCENARIO(devices_take_turns)
{
    const Loop loop(argument);
    const std::array<cl_device_partition_property, 5> halves{CL_DEVICE_PARTITION_BY_COUNTS, 1, 1,
                                                             CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
    std::array<cl_device_id, 2> parts{};
    skipUnless(clCreateSubDevices(loop.device, halves.data(), parts.size(), parts.data(), nullptr) == CL_SUCCESS);
    std::array lanes{laneOn(parts[0]), laneOn(parts[1])};
    loop.measure([&] {
        for (Lane& lane : lanes) {
            lane.launch();
            if (loop.isFixed)
                ok(clFlush(lane.queue));
            else
                lane.read();
        }
        for (size_t i = 0; i < lanes.size() && loop.isFixed; ++i)
            lanes[i].read();
    });
}

SCENARIO(costly_call)
{
    // As a C++ wrapper does that is passed by value through several layers.
    const Loop loop(argument);
    loop.measure([&] {
        for (int i = 0; i < 40; ++i) {
            for (int copy = 0; copy < 8 && !loop.isFixed; ++copy) {
                ok(clRetainCommandQueue(loop.queue));
                ok(clReleaseCommandQueue(loop.queue));
            }
            loop.run(loop.spin, loop.buffer, 0);
        }
        loop.read();
    });
}
