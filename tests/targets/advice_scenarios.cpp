// Programs whose advice depends on a fact that the tracer has to record.

#include "tests/targets/scenario.h"

using namespace scenario;

/// A wait after each launch, of a kernel that reaches memory as the argument says.
SCENARIO(reach)
{
    const Rig rig;
    const auto svm = info<cl_device_svm_capabilities>(clGetDeviceInfo, rig.device, CL_DEVICE_SVM_CAPABILITIES);
    std::vector<cl_int> own(Rig::kCount);
    if (argument == "named") {
        skipUnless(svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER);
        void* shared = clSVMAlloc(rig.context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, Rig::kBytes, 0);
        ok(clSetKernelExecInfo(rig.kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof shared, &shared));
    } else if (argument == "system") {
        skipUnless(svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM);
        ok(clSetKernelArgSVMPointer(rig.kernel, 0, own.data()));
    } else if (argument == "coarse") {
        skipUnless(svm & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
        ok(clSetKernelArgSVMPointer(rig.kernel, 0, clSVMAlloc(rig.context, CL_MEM_READ_WRITE, Rig::kBytes, 0)));
    }
    for (int i = 0; i < 3; ++i) {
        rig.launch();
        if (argument == "pipe")
            ok(rig.extension<gapline::inject::HostPipeEnqueuer>("clEnqueueReadHostPipeINTEL")(
                rig.queue, rig.program, "results", CL_FALSE, own.data(), Rig::kBytes, 0, nullptr, nullptr));
        ok(clFinish(rig.queue));
    }
}

/// For the fake driver, which plays the children.
SCENARIO(device_queue)
{
    const Rig rig;
    rig.newQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_ON_DEVICE);
    for (int i = 0; i < 3; ++i)
        rig.launch();
    ok(clFinish(rig.queue));
}

/// A command buffer with some milliseconds of work, played five times.
SCENARIO(heavy_replays)
{
    const Rig rig;
    skipUnless(rig.hasExtension("cl_khr_command_buffer"));
    const char* source = "kernel void churn(global uint* v) { uint x = v[0]; "
                         "for (int i = 0; i < 4000000; ++i) x = x * 69069u + (x >> 9); v[0] = x; }";
    cl_program program = clCreateProgramWithSource(rig.context, 1, &source, nullptr, Checked());
    ok(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
    cl_kernel kernel = clCreateKernel(program, "churn", Checked());
    ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &rig.buffer));
    const size_t one = 1;
    auto* commands =
        rig.extension<clCreateCommandBufferKHR_fn>("clCreateCommandBufferKHR")(1, &rig.queue, nullptr, Checked());
    ok(rig.extension<clCommandNDRangeKernelKHR_fn>("clCommandNDRangeKernelKHR")(
        commands, nullptr, nullptr, kernel, 1, nullptr, &one, nullptr, 0, nullptr, nullptr, nullptr));
    ok(rig.extension<clFinalizeCommandBufferKHR_fn>("clFinalizeCommandBufferKHR")(commands));
    for (int i = 0; i < 5; ++i) {
        ok(rig.extension<clEnqueueCommandBufferKHR_fn>("clEnqueueCommandBufferKHR")(0, nullptr, commands, 0, nullptr,
                                                                                    nullptr));
        ok(clFinish(rig.queue));
    }
}

SCENARIO(binary_twice)
{
    const Rig rig;
    const auto bytes = info<size_t>(clGetProgramInfo, rig.program, CL_PROGRAM_BINARY_SIZES);
    std::vector<unsigned char> binary(bytes);
    const unsigned char* data = binary.data();
    ok(clGetProgramInfo(rig.program, CL_PROGRAM_BINARIES, sizeof data, &data, nullptr));
    for (int i = 0; i < 2; ++i) {
        cl_program loaded = clCreateProgramWithBinary(rig.context, 1, &rig.device, &bytes, &data, nullptr, Checked());
        ok(clBuildProgram(loaded, 0, nullptr, nullptr, nullptr, nullptr));
    }
}

/// Each step's only wait is the free of its memory.
SCENARIO(blocking_free)
{
    const Rig rig;
    const auto allocate = rig.extension<clDeviceMemAllocINTEL_fn>("clDeviceMemAllocINTEL");
    for (int i = 0; i < 3; ++i) {
        void* memory = allocate(rig.context, rig.device, nullptr, Rig::kBytes, 0, Checked());
        ok(rig.extension<clSetKernelArgMemPointerINTEL_fn>("clSetKernelArgMemPointerINTEL")(rig.kernel, 0, memory));
        rig.launch();
        ok(rig.extension<clMemBlockingFreeINTEL_fn>("clMemBlockingFreeINTEL")(rig.context, memory));
    }
}

/// One launch in a thousand has a large count as its argument. Only the fake driver takes that argument.
SCENARIO(rare_argument)
{
    const Rig rig;
    for (int i = 1; i <= 4000; ++i) {
        const cl_int count = i % 1000 == 0 ? 1'000'000 : 100 + i % 20;
        ok(clSetKernelArg(rig.kernel, 1, sizeof count, &count));
        rig.launch();
    }
    ok(clFinish(rig.queue));
}

/// As code generators do, it gives the kernels of many programs one name. Each is launched once, after a busy loop.
SCENARIO(namesakes)
{
    Rig rig;
    for (int i = 0; i < 600; ++i)
        rig.launch();
    for (int i = 0; i < 20; ++i) {
        const char* source = "kernel void increment() {}";
        cl_program program = clCreateProgramWithSource(rig.context, 1, &source, nullptr, Checked());
        ok(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
        rig.kernel = clCreateKernel(program, "increment", Checked());
        rig.launch();
    }
    ok(clFinish(rig.queue));
}
