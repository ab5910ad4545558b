// Programs that would notice a careless remedy. What they print must not depend on whether one is applied.

#include "tests/targets/scenario.h"

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <fstream>
#include <iostream>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

using namespace scenario;

namespace {

const char* g_adder =
    "kernel void add(global int* to, global const int* from) { to[get_global_id(0)] += *from * TIMES; }\n"
    "kernel void churn(global uint* to, int rounds) {\n"
    "    uint x = *to + 1;\n"
    "    for (int i = 0; i < rounds; ++i) x = (x ^ x >> 7) * 2654435761u + i;\n"
    "    *to = x; }";

cl_program buildAdder(const Rig& rig, const char* options = "-DTIMES=1")
{
    cl_program program = clCreateProgramWithSource(rig.context, 1, &g_adder, nullptr, Checked());
    ok(clBuildProgram(program, 0, nullptr, options, nullptr, nullptr));
    return program;
}

template <class... Values>
cl_int run(cl_command_queue queue, cl_kernel kernel, cl_event* event, const Values&... values)
{
    cl_uint index = 0;
    (ok(clSetKernelArg(kernel, index++, sizeof values, &values)), ...); // NOLINT(bugprone-sizeof-expression)
    const size_t one = 1;
    return clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, nullptr, 0, nullptr, event);
}

cl_int firstOf(cl_command_queue queue, cl_mem buffer)
{
    cl_int value = 0;
    ok(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr));
    return value;
}

cl_mem holding(const Rig& rig, cl_int value, cl_mem_flags flags = CL_MEM_READ_WRITE)
{
    return clCreateBuffer(rig.context, flags | CL_MEM_COPY_HOST_PTR, sizeof value, &value, Checked());
}

constexpr cl_int kLongRounds = 3'000'000;

} // namespace

SCENARIO(guard_waits)
{
    const Rig rig;
    cl_kernel churn = clCreateKernel(buildAdder(rig), "churn", Checked());
    cl_mem data = holding(rig, 0);
    cl_event event = nullptr;
    ok(clFinish(rig.queue));
    const auto step = [&](cl_mem buffer, cl_event* done = nullptr) {
        ok(run(rig.queue, churn, done, buffer, kLongRounds));
    };

    step(data);
    ok(clFinish(rig.queue));
    printf("other queue %d\n", firstOf(rig.newQueue(), data));

    step(data, &event);
    ok(clWaitForEvents(1, &event));
    printf("status %d\n", info<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS));

    cl_int seen = 0;
    step(data);
    ok(clEnqueueReadBuffer(rig.queue, data, CL_FALSE, 0, sizeof seen, &seen, 0, nullptr, nullptr));
    ok(clFinish(rig.queue));
    printf("read %d\n", seen);

    cl_command_queue second = rig.newQueue();
    cl_event read = nullptr;
    step(data, &event);
    ok(clEnqueueReadBuffer(second, data, CL_FALSE, 0, sizeof seen, &seen, 1, &event, &read));
    ok(clFlush(second));
    ok(clEnqueueMarkerWithWaitList(rig.queue, 1, &read, nullptr));
    ok(clFinish(rig.queue));
    printf("read on another queue %d\n", seen);

    alignas(4096) static cl_int own[1024]; // NOLINT(modernize-avoid-c-arrays)
    step(clCreateBuffer(rig.context, CL_MEM_USE_HOST_PTR, sizeof own, own, Checked()));
    ok(clFinish(rig.queue));
    printf("host pointer %d\n", own[0]);

    cl_event gate = rig.newUserEvent();
    ok(clEnqueueReadBuffer(second, data, CL_FALSE, 0, sizeof seen, &seen, 1, &gate, nullptr));
    step(data);
    ok(clFinish(rig.queue));
    ok(clSetUserEventStatus(gate, CL_COMPLETE));
    ok(clFinish(second));
    printf("gated %d\n", seen);

    for (int i = 0; i < 20; ++i) {
        rig.launch();
        ok(clFinish(rig.queue));
    }
    printf("needless %d\n", rig.read());
}

SCENARIO(guard_options)
{
    const Rig rig;
    const auto printOptions = [&](cl_program program) {
        std::array<char, 64> text{};
        size_t bytes = 0;
        ok(clGetProgramBuildInfo(program, rig.device, CL_PROGRAM_BUILD_OPTIONS, text.size(), text.data(), &bytes));
        printf("%s, %zu bytes, %d with too few\n", text.data(), bytes,
               clGetProgramBuildInfo(program, rig.device, CL_PROGRAM_BUILD_OPTIONS, bytes - 1, text.data(), nullptr));
    };
    const char* const options = "-cl-opt-disable -DTIMES=2";
    cl_program program = buildAdder(rig, options);
    printOptions(program);
    ok(clBuildProgram(program, 1, &rig.device, "-DTIMES=1", nullptr, nullptr));
    printOptions(program);
    ok(clCompileProgram(program, 0, nullptr, options, 0, nullptr, nullptr, nullptr, nullptr));
    printOptions(program);

    program = buildAdder(rig, options);
    cl_kernel add = clCreateKernel(program, "add", Checked());
    ok(clReleaseProgram(program));
    printOptions(info<cl_program>(clGetKernelInfo, add, CL_KERNEL_PROGRAM));
    ok(run(rig.queue, add, nullptr, rig.buffer, holding(rig, 21)));
    printf("%d\n", rig.read());
}

SCENARIO(unoptimised)
{
    const Rig rig;
    cl_kernel churn = clCreateKernel(buildAdder(rig, "-cl-opt-disable -DTIMES=2"), "churn", Checked());
    for (int i = 0; i < 8; ++i)
        ok(run(rig.queue, churn, nullptr, rig.buffer, kLongRounds));
    printf("%d\n", rig.read());
}

SCENARIO(guard_buffers)
{
    const Rig rig;
    cl_kernel add = clCreateKernel(buildAdder(rig), "add", Checked());
    for (cl_int i = 1; i <= 10; ++i) {
        cl_mem term = holding(rig, i);
        printf("references %u\n", info<cl_uint>(clGetMemObjectInfo, term, CL_MEM_REFERENCE_COUNT));
        ok(clRetainMemObject(term));
        ok(clReleaseMemObject(term));
        ok(run(rig.queue, add, nullptr, rig.buffer, term));
        ok(clReleaseMemObject(term));
        printf("sum %d\n", rig.read());
    }

    // These are released while their commands cannot run.
    cl_event gate = rig.newUserEvent();
    ok(clEnqueueMarkerWithWaitList(rig.queue, 1, &gate, nullptr));
    for (cl_int i = 100; i <= 300; i += 100) {
        cl_mem term = holding(rig, i);
        ok(run(rig.queue, add, nullptr, rig.buffer, term));
        ok(clReleaseMemObject(term));
    }
    ok(clSetUserEventStatus(gate, CL_COMPLETE));
    printf("gated sum %d\n", rig.read());

    cl_mem whole = holding(rig, 7);
    const cl_buffer_region region{0, sizeof(cl_int)};
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, Checked());
    ok(clReleaseMemObject(whole));
    holding(rig, 8);
    printf("sub-buffer %d\n", firstOf(rig.queue, part));

    static std::atomic<bool> isDestroyed;
    cl_mem watched = holding(rig, 9);
    ok(clSetMemObjectDestructorCallback(
        watched, [](cl_mem, void*) { isDestroyed = true; }, nullptr));
    ok(clReleaseMemObject(watched));
    for (int i = 0; i < 10'000 && !isDestroyed; ++i)
        usleep(1000);
    printf("destroyed %d\n", +isDestroyed);

    cl_int error = CL_SUCCESS;
    clCreateBuffer(rig.context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof(cl_int), nullptr, &error);
    printf("no data %d\n", error);
}

SCENARIO(guard_programs)
{
    const Rig rig;
    cl_mem one = holding(rig, 1);
    std::string binary;
    for (int i = 0; i < 6; ++i) {
        const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
        const size_t size = binary.size();
        cl_program program =
            i < 3 ? clCreateProgramWithSource(rig.context, 1, &g_adder, nullptr, Checked())
                  : clCreateProgramWithBinary(rig.context, 1, &rig.device, &size, &bytes, nullptr, Checked());
        const auto status = [&] {
            return info<cl_int>(clGetProgramBuildInfo, program, rig.device, CL_PROGRAM_BUILD_STATUS);
        };
        printf("unbuilt %d\n", status());
        ok(clBuildProgram(program, 0, nullptr, i == 1 ? "-DTIMES=100" : "-DTIMES=1", nullptr, nullptr));
        printf("built %d, references %u\n", status(),
               info<cl_uint>(clGetProgramInfo, program, CL_PROGRAM_REFERENCE_COUNT));
        if (i == 2) {
            binary.resize(info<size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES));
            char* data = binary.data();
            ok(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof data, &data, nullptr));
        }
        for (int use = 0; use < 2; ++use) {
            cl_kernel add = clCreateKernel(program, "add", Checked());
            printf("own program %d\n", info<cl_program>(clGetKernelInfo, add, CL_KERNEL_PROGRAM) == program);
            printf("no arguments %d\n", run(rig.queue, add, nullptr));
            printf("rebuild %d\n", clBuildProgram(program, 0, nullptr, "-DTIMES=1", nullptr, nullptr));
            ok(run(rig.queue, add, nullptr, rig.buffer, one));
            ok(clReleaseKernel(add));
            printf("sum %d\n", rig.read());
        }
        ok(clReleaseProgram(program));
    }

    cl_program program = buildAdder(rig);
    ok(clReleaseKernel(clCreateKernel(program, "add", Checked())));
    printf("other options %d\n", clBuildProgram(program, 0, nullptr, "-DTIMES=100", nullptr, nullptr));
    cl_kernel add = clCreateKernel(program, "add", Checked());
    ok(clReleaseProgram(program));
    ok(run(rig.queue, add, nullptr, rig.buffer, one));
    printf("sum %d\n", rig.read());
}

SCENARIO(guard_uploads)
{
    const Rig rig;
    cl_program program = buildAdder(rig);
    cl_kernel add = clCreateKernel(program, "add", Checked());
    cl_kernel churn = clCreateKernel(program, "churn", Checked());
    cl_mem table = holding(rig, 0, CL_MEM_READ_ONLY);
    cl_mem scratch = holding(rig, 0);
    cl_int value = 0;
    for (int i = 0; i < 8; ++i) {
        ok(run(rig.queue, churn, nullptr, scratch, kLongRounds / 10));
        value = 1 << i / 2;
        cl_event event = nullptr;
        ok(clEnqueueWriteBuffer(rig.queue, table, CL_TRUE, 0, sizeof value, &value, 0, nullptr,
                                i > 5 ? &event : nullptr));
        value = -1;
        ok(run(rig.queue, add, nullptr, rig.buffer, table));
        if (event)
            printf("event %x\n", info<cl_command_type>(clGetEventInfo, event, CL_EVENT_COMMAND_TYPE));
    }
    printf("sum %d\n", rig.read());

    for (int i = 0; i < 3; ++i) {
        ok(clEnqueueWriteBuffer(rig.queue, scratch, CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr));
        ok(i == 1 ? clEnqueueCopyBuffer(rig.queue, table, scratch, 0, 0, sizeof value, 0, nullptr, nullptr)
                  : run(rig.queue, add, nullptr, scratch, table));
        printf("overwritten %d\n", firstOf(rig.queue, scratch));
    }

    // The source is filled by a read that is still in flight.
    ok(run(rig.queue, churn, nullptr, scratch, kLongRounds));
    ok(clEnqueueReadBuffer(rig.queue, scratch, CL_FALSE, 0, sizeof value, &value, 0, nullptr, nullptr));
    ok(clEnqueueWriteBuffer(rig.queue, table, CL_FALSE, 0, sizeof value, &value, 0, nullptr, nullptr));
    printf("relayed %d\n", firstOf(rig.queue, table));
    printf("too long %d\n", clEnqueueWriteBuffer(rig.queue, table, CL_TRUE, 0, 1 << 30, &value, 0, nullptr, nullptr));
}

/// For the fake driver, which can hold commands back until a flush: says whether a launch has run without one.
SCENARIO(never_flushes)
{
    const Rig rig;
    rig.read();
    cl_event event = nullptr;
    rig.launch(nullptr, {}, &event);
    printf("complete %d\n", info<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) == CL_COMPLETE);
}

/// Builds one source twice. The first time it is in pieces, whose lengths leave text out or count the zero byte.
SCENARIO(counted_zero)
{
    const Rig rig;
    std::array pieces{"kernel void bump(global int* to) NOT THIS", "{ *to += 1; }", " // The end."};
    const std::array lengths{strlen(pieces[0]) - strlen("NOT THIS"), strlen(pieces[1]) + 1, strlen(pieces[2]) + 1};
    const char* whole = "kernel void bump(global int* to) { *to += 1; } // The end.";
    for (cl_program program : {clCreateProgramWithSource(rig.context, 3, pieces.data(), lengths.data(), Checked()),
                               clCreateProgramWithSource(rig.context, 1, &whole, nullptr, Checked())}) {
        ok(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
        ok(run(rig.queue, clCreateKernel(program, "bump", Checked()), nullptr, rig.buffer));
    }
    printf("sum %d\n", rig.read());
}

/// Releases a buffer, and forks while another thread is in and out of calls. Each child makes such a buffer, and at
/// last the parent does.
SCENARIO(forks_beside_a_thread)
{
    const Rig rig;
    ok(clReleaseMemObject(rig.newBuffer(1000)));
    cl_kernel churn = clCreateKernel(buildAdder(rig), "churn", Checked());
    const std::jthread busy([&](const std::stop_token& stop) {
        while (!stop.stop_requested())
            ok(clSetKernelArg(churn, 1, sizeof kLongRounds, &kLongRounds));
    });
    int ended = 0;
    for (int status = 0; ended < 100; ++ended) {
        if (fork() == 0) {
            alarm(60); // It turns a deadlock into a wrong line.
            rig.newBuffer(1000);
            _exit(0);
        }
        if (wait(&status) < 0 || status != 0)
            break;
    }
    rig.newBuffer(1000);
    rig.launch();
    ok(clFinish(rig.queue));
    printf("%d children ended\n", ended);
}

/// Builds one program again and again. The argument says how it misbehaves, mostly once it is being kept.
SCENARIO(rebuilds)
{
    const Rig rig;
    std::string input;
    cl_int term = argument == "random" ? getpid() : 1;
    if (argument == "input" && !(std::getline(std::cin, input) && input == "expected"))
        abort();
    bool wasKept = false;
    const auto start = std::chrono::steady_clock::now();
    const auto round = [&] {
        cl_program program = buildAdder(rig);
        cl_kernel add = clCreateKernel(program, "add", Checked());
        // The driver itself tells whether the kernel is from a substitute.
        const bool isKept = info<cl_program>((*reinterpret_cast<cl_icd_dispatch**>(add))->clGetKernelInfo, add,
                                             CL_KERNEL_PROGRAM) != program;
        if (argument == "choice")
            std::ofstream("choice.cfg", std::ios::trunc) << (isKept || wasKept ? "kept" : "built") << '\n';
        wasKept |= isKept;
        if (isKept && (argument == "crash" || argument == "status"))
            argument == "crash" ? abort() : _exit(3);
        ok(run(rig.queue, add, nullptr, rig.buffer, holding(rig, term + (isKept && argument == "differ"))));
        ok(clReleaseKernel(add));
        ok(clReleaseProgram(program));
        ok(clFinish(rig.queue));
    };
    std::thread([&] {
        for (int i = 0; i < 7; ++i)
            round();
    }).join();
    if (argument != "silent")
        printf("sum %d\n", rig.read());
    const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
    if (argument == "timed")
        printf("secret work took %.0f ns\n", time.count());
}

/// Bakes its argument into the kernel, as cipher code does, with another last digit in each round. The compiler's
/// warning quotes it.
SCENARIO(builds_with_key)
{
    const Rig rig;
    const char* code = "#define TEXT(x) #x\n#define QUOTED(x) TEXT(x)\n#pragma message(QUOTED(KEY))\n"
                       "kernel void hide(global ulong* to) { *to ^= KEY; }";
    for (const char* digit : {"1", "2", "3", "4"}) {
        const std::string options = "-DKEY_TYPE=int -DKEY=" + argument + digit;
        cl_program program = clCreateProgramWithSource(rig.context, 1, &code, nullptr, Checked());
        ok(clBuildProgram(program, 0, nullptr, options.c_str(), nullptr, nullptr));
        ok(run(rig.queue, clCreateKernel(program, "hide", Checked()), nullptr, rig.buffer));
        ok(clFinish(rig.queue));
    }
}
