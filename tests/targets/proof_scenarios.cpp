// Programs whose fixes and edits are right or wrong in ways that an experiment has to tell apart.

#include "tests/targets/scenario.h"

#include <chrono>

using namespace scenario;

namespace {

constexpr int kRounds = 20;

cl_kernel buildKernel(const Rig& rig, const char* source, const char* name)
{
    cl_program program = clCreateProgramWithSource(rig.context, 1, &source, nullptr, Checked());
    ok(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    return clCreateKernel(program, name, Checked());
}

/// Makes the rig's kernel add the first value of each of two buffers to its own.
std::vector<cl_mem> addTables(Rig& rig, bool writesTable)
{
    rig.kernel = buildKernel(rig,
                             "kernel void add(global int* sum, global int* a, global int* b, int writes) {"
                             " if (get_global_id(0) == 0) { sum[0] += a[0] + b[0]; a[0] += writes; } }",
                             "add");
    std::vector<cl_mem> tables{rig.newBuffer(), rig.newBuffer()};
    const cl_int writes = writesTable;
    ok(clSetKernelArg(rig.kernel, 0, sizeof(cl_mem), &rig.buffer));
    ok(clSetKernelArg(rig.kernel, 1, sizeof(cl_mem), tables.data()));
    ok(clSetKernelArg(rig.kernel, 2, sizeof(cl_mem), &tables[1]));
    ok(clSetKernelArg(rig.kernel, 3, sizeof writes, &writes));
    return tables;
}

} // namespace

/// Uploads two arrays in each round. "rarely" changes one of them now and then, "always" changes the other in each
/// round, and "device" has the kernel write a buffer.
SCENARIO(tables)
{
    Rig rig;
    const std::vector<cl_mem> tables = addTables(rig, argument == "device");
    std::vector<std::vector<cl_int>> arrays(2, std::vector<cl_int>(Rig::kCount, 1));
    for (int round = 0; round < kRounds; ++round) {
        arrays[0][0] += argument == "rarely" && round % 8 == 7;
        arrays[1][0] += argument == "always";
        for (size_t i = 0; i < tables.size(); ++i)
            ok(clEnqueueWriteBuffer(rig.queue, tables[i], CL_TRUE, 0, Rig::kBytes, arrays[i].data(), 0, nullptr,
                                    nullptr));
        rig.launch();
    }
    printf("sum %d\n", rig.read());
}

/// Each round reads 16 MiB to the same place, and nothing can run before all are enqueued. "apart" has a place for
/// each.
SCENARIO(reads_ahead)
{
    constexpr size_t kBytes = size_t{16} << 20;
    const Rig rig;
    std::vector<char> places(argument == "apart" ? kRounds * kBytes : kBytes);
    cl_mem buffer = clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, kBytes, places.data(), Checked());
    cl_event gate = rig.newUserEvent();
    for (size_t round = 0; round < kRounds; ++round)
        ok(clEnqueueReadBuffer(rig.queue, buffer, CL_FALSE, 0, kBytes, &places[round * kBytes % places.size()], 1,
                               &gate, nullptr));
    ok(clSetUserEventStatus(gate, CL_COMPLETE));
    ok(clFinish(rig.queue));
}

/// A loop that prints nothing, and the edits that its argument names.
SCENARIO(edited)
{
    const Rig rig;
    const size_t unfit = Rig::kCount - 1;
    for (int round = argument == "short" ? 1 : 0; round < kRounds; ++round) {
        rig.launch();
        if (argument == "error")
            clEnqueueNDRangeKernel(rig.queue, rig.kernel, 0, nullptr, &unfit, nullptr, 0, nullptr, nullptr);
        if (argument == "unchecked")
            clCreateBuffer(rig.context, CL_MEM_READ_WRITE, 0, nullptr, nullptr);
        if (argument != "fewer-reads")
            rig.read();
    }
    rig.read();
}

/// One kernel in a loop with a wait after each, for as many steps as the argument says. It prints the loop's time.
SCENARIO(steps)
{
    Rig rig;
    rig.kernel = buildKernel(rig,
                             "kernel void spin(global uint* v) { uint x = get_global_id(0);"
                             " for (int i = 0; i < 20000; ++i) x = x * x + 12345; v[get_global_id(0)] = x; }",
                             "spin");
    ok(clSetKernelArg(rig.kernel, 0, sizeof(cl_mem), &rig.buffer));
    rig.launch();
    rig.read();
    const auto start = std::chrono::steady_clock::now();
    for (int step = 0; step < std::stoi(argument); ++step) {
        rig.launch();
        ok(clFinish(rig.queue));
    }
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    printf("value %d\nloop_ms %.0f\n", rig.read(), time.count());
}
