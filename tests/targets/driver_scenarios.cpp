// Programs whose treatment depends on what is known of their driver.

#include "tests/targets/scenario.h"

#include <fstream>
#include <sstream>

using namespace scenario;

namespace {

constexpr int kRounds = 5;

cl_program built(const Rig& rig, const char* source)
{
    cl_program program = clCreateProgramWithSource(rig.context, 1, &source, nullptr, Checked());
    ok(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    return program;
}

void launchAndWait(const Rig& rig, int count)
{
    for (int i = 0; i < count; ++i) {
        rig.launch();
        ok(clFinish(rig.queue));
    }
}

} // namespace

/// On the device with the given index. That is enough commands for their cost to be measured.
SCENARIO(on_device)
{
    const Rig rig(0, std::stoul(argument));
    launchAndWait(rig, 40);
}

SCENARIO(released_program)
{
    Rig rig;
    ok(clReleaseProgram(rig.program));
    launchAndWait(rig, 1);
}

SCENARIO(rebuilds)
{
    const Rig rig;
    for (int i = 0; i < kRounds; ++i)
        ok(clReleaseProgram(built(rig, "kernel void nothing() {}")));
}

/// Runs the kernel of the binary in the given file.
SCENARIO(from_binary)
{
    Rig rig;
    std::ostringstream file;
    file << std::ifstream(argument, std::ios::binary).rdbuf();
    const size_t size = file.view().size();
    const auto* binary = reinterpret_cast<const unsigned char*>(file.view().data());
    cl_program program = clCreateProgramWithBinary(rig.context, 1, &rig.device, &size, &binary, nullptr, Checked());
    ok(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    rig.kernel = clCreateKernel(program, "increment", Checked());
    launchAndWait(rig, kRounds);
}

/// "NAME" switches that setting on, and "NAME usm" also allocates memory that is no argument.
SCENARIO(exec_info)
{
    const Rig rig;
    const cl_bool on = CL_TRUE;
    const auto name = static_cast<cl_uint>(std::stoul(argument, nullptr, 0));
    skipUnless(clSetKernelExecInfo(rig.kernel, name, sizeof on, &on) == CL_SUCCESS);
    if (argument.ends_with("usm"))
        rig.extension<clSharedMemAllocINTEL_fn>("clSharedMemAllocINTEL")(rig.context, rig.device, nullptr, Rig::kBytes,
                                                                         0, Checked());
    launchAndWait(rig, kRounds);
}

SCENARIO(local_arguments)
{
    const Rig rig;
    cl_program program = built(rig, "kernel void k(local int* a, local int* b) { a[0] = b[0]; }");
    for (size_t round = 1; round <= kRounds; ++round) {
        cl_kernel kernel = clCreateKernel(program, "k", Checked());
        const auto printSize = [&] {
            printf("%lu\n", info<cl_ulong>(clGetKernelWorkGroupInfo, kernel, rig.device, CL_KERNEL_LOCAL_MEM_SIZE));
        };
        printSize();
        for (const cl_uint index : {0, 1}) {
            ok(clSetKernelArg(kernel, index, 1024 * round, nullptr));
            printSize();
        }
        ok(clReleaseKernel(kernel));
    }
}

/// The argument is "use" or "alloc".
SCENARIO(host_buffer)
{
    const Rig rig;
    std::vector<cl_int> host(Rig::kCount);
    cl_mem buffer = nullptr;
    if (argument == "use")
        buffer = clCreateBuffer(rig.context, CL_MEM_USE_HOST_PTR, Rig::kBytes, host.data(), Checked());
    else
        buffer = clCreateBuffer(rig.context, CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR, Rig::kBytes, host.data(),
                                Checked());
    ok(clSetKernelArg(rig.kernel, 0, sizeof(cl_mem), &buffer));
    launchAndWait(rig, 1);
}
