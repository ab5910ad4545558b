// Programs that use each part of the API.

#include "tests/targets/scenario.h"

#include <array>
#include <atomic>
#include <cinttypes>
#include <dlfcn.h>
#include <thread>

using namespace scenario;

using Box = std::array<size_t, 3>;

/// Prints the raw stamps of a write, 50 kernels and a read.
SCENARIO(own_stamps)
{
    const Rig rig(CL_QUEUE_PROFILING_ENABLE);
    std::array<cl_int, Rig::kCount> values{};
    std::array<cl_event, 52> events{};
    ok(clEnqueueWriteBuffer(rig.queue, rig.buffer, CL_FALSE, 0, Rig::kBytes, values.data(), 0, nullptr, events.data()));
    for (size_t i = 1; i <= 50; ++i) {
        rig.launch(nullptr, {}, &events[i]);
        if (i % 10 == 0)
            ok(clWaitForEvents(1, &events[i]));
    }
    ok(clEnqueueReadBuffer(rig.queue, rig.buffer, CL_TRUE, 0, Rig::kBytes, values.data(), 0, nullptr, &events[51]));
    for (cl_event event : events) {
        for (cl_uint i = 0; i < 4; ++i)
            std::printf("%" PRIu64 "%c",
                        info<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_QUEUED + i),
                        i < 3 ? '|' : '\n');
        ok(clReleaseEvent(event));
    }
}

/// N kernels with no profiling and no event, and a clFinish after every tenth.
SCENARIO(kernels)
{
    const Rig rig;
    for (int i = 1; i <= std::stoi(argument); ++i) {
        rig.launch();
        if (i % 10 == 0)
            ok(clFinish(rig.queue));
    }
    ok(clFinish(rig.queue));
    announce("done");
}

/// As PyOpenCL does, it takes an event for every command. Threads share one queue. It ends by printing how many
/// commands the fake driver profiled, and whether the program could see that.
SCENARIO(eventful)
{
    const Rig rig;
    std::atomic<bool> sawProfiling = false;
    const auto work = [&] {
        for (int i = 1; i <= 4000; ++i) {
            cl_event event = nullptr;
            rig.launch(nullptr, {}, &event);
            if (i % 4 == 0)
                ok(clFinish(rig.queue));
            if (cl_ulong ns = 0; i % 100 == 0 && clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof ns,
                                                                         &ns, nullptr) == CL_SUCCESS)
                sawProfiling = true;
            ok(clReleaseEvent(event));
        }
    };
    std::vector<std::jthread> threads(std::stoul(argument));
    for (std::jthread& thread : threads)
        thread = std::jthread(work);
    threads.clear();
    std::printf("%d %d\n", rig.extension<int (*)()>("clProfiledCountFake")(), sawProfiling ? 1 : 0);
}

/// Prints all that a program could learn about the profiling of its queues.
SCENARIO(introspect)
{
    const Rig rig;
    const std::array<cl_queue_properties, 1> empty{0};
    const std::array<cl_queue_properties, 3> plain{CL_QUEUE_PROPERTIES, 0, 0};
    const std::array<cl_queue_properties, 3> profiled{CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    std::vector<cl_command_queue> queues{rig.queue, rig.newQueue(CL_QUEUE_PROFILING_ENABLE)};
    for (const cl_queue_properties* list :
         {static_cast<const cl_queue_properties*>(nullptr), empty.data(), plain.data(), profiled.data()})
        queues.push_back(clCreateCommandQueueWithProperties(rig.context, rig.device, list, Checked()));

    for (cl_command_queue queue : queues) {
        std::array<cl_queue_properties, 8> list{9, 9, 9};
        size_t bytes = 99;
        const cl_int listResult =
            clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list.data(), &bytes);
        cl_event event = nullptr;
        rig.launch(queue, {}, &event);
        ok(clFinish(queue));
        cl_ulong stamp = 5;
        const cl_int result = clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof stamp, &stamp, nullptr);
        std::printf("properties %" PRIu64 ", list %d %zu %" PRIx64 " %" PRIx64 ", profiling %d, untouched %d\n",
                    info<cl_command_queue_properties>(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES), listResult,
                    bytes, list[0], list[1], result, stamp == 5);
    }
    cl_event gate = rig.newUserEvent();
    cl_event held = nullptr;
    rig.launch(nullptr, {gate}, &held);
    std::printf("references %u\n", info<cl_uint>(clGetEventInfo, held, CL_EVENT_REFERENCE_COUNT));
    ok(clSetUserEventStatus(gate, CL_COMPLETE));
    ok(clFinish(rig.queue));
}

SCENARIO(buffers)
{
    const Rig rig;
    cl_mem other = rig.newBuffer(4096);
    const cl_buffer_region region{1024, Rig::kBytes};
    cl_mem part = clCreateSubBuffer(other, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, Checked());
    std::array<char, 256> host{};
    const cl_int seven = 7;
    const Box origin{0, 0, 0};
    const Box box{16, 4, 1};
    ok(clEnqueueWriteBuffer(rig.queue, other, CL_TRUE, 8, 100, host.data(), 0, nullptr, nullptr));
    ok(clEnqueueFillBuffer(rig.queue, part, &seven, sizeof seven, 0, Rig::kBytes, 0, nullptr, nullptr));
    ok(clEnqueueCopyBuffer(rig.queue, part, rig.buffer, 4, 0, 32, 0, nullptr, nullptr));
    ok(clEnqueueWriteBufferRect(rig.queue, other, CL_FALSE, origin.data(), origin.data(), box.data(), 32, 0, 0, 0,
                                host.data(), 0, nullptr, nullptr));
    ok(clEnqueueCopyBufferRect(rig.queue, rig.buffer, other, origin.data(), origin.data(), box.data(), 0, 0, 0, 0, 0,
                               nullptr, nullptr));
    ok(clEnqueueReadBufferRect(rig.queue, other, CL_TRUE, origin.data(), origin.data(), box.data(), 0, 0, 0, 0,
                               host.data(), 0, nullptr, nullptr));
    void* mapped = clEnqueueMapBuffer(rig.queue, other, CL_TRUE, CL_MAP_READ, 16, 48, 0, nullptr, nullptr, nullptr);
    ok(clEnqueueUnmapMemObject(rig.queue, other, mapped, 0, nullptr, nullptr));
    ok(clEnqueueMigrateMemObjects(rig.queue, 1, &other, 0, 0, nullptr, nullptr));
    std::printf("%d %d\n", host[0], rig.read());
}

SCENARIO(images)
{
    const Rig rig;
    skipUnless(info<cl_bool>(clGetDeviceInfo, rig.device, CL_DEVICE_IMAGE_SUPPORT));
    const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
    const cl_image_desc shape{CL_MEM_OBJECT_IMAGE2D, 8, 8};
    cl_mem first = clCreateImage(rig.context, CL_MEM_READ_WRITE, &format, &shape, nullptr, Checked());
    cl_mem second = clCreateImage2D(rig.context, CL_MEM_READ_WRITE, &format, 8, 8, 0, nullptr, Checked());
    std::array<char, 256> host{3};
    const std::array<cl_uint, 4> colour{1, 2, 3, 4};
    const Box origin{0, 0, 0};
    const Box box{4, 2, 1};
    size_t pitch = 0;
    ok(clEnqueueWriteImage(rig.queue, first, CL_FALSE, origin.data(), box.data(), 0, 0, host.data(), 0, nullptr,
                           nullptr));
    ok(clEnqueueFillImage(rig.queue, second, colour.data(), origin.data(), box.data(), 0, nullptr, nullptr));
    ok(clEnqueueCopyImage(rig.queue, first, second, origin.data(), origin.data(), box.data(), 0, nullptr, nullptr));
    ok(clEnqueueCopyImageToBuffer(rig.queue, second, rig.buffer, origin.data(), box.data(), 0, 0, nullptr, nullptr));
    ok(clEnqueueCopyBufferToImage(rig.queue, rig.buffer, first, 0, origin.data(), box.data(), 0, nullptr, nullptr));
    void* mapped = clEnqueueMapImage(rig.queue, first, CL_TRUE, CL_MAP_READ, origin.data(), box.data(), &pitch, nullptr,
                                     0, nullptr, nullptr, Checked());
    ok(clEnqueueUnmapMemObject(rig.queue, first, mapped, 0, nullptr, nullptr));
    ok(clEnqueueReadImage(rig.queue, first, CL_TRUE, origin.data(), box.data(), 0, 0, host.data(), 0, nullptr,
                          nullptr));
    std::printf("%d\n", host[0]);
}

SCENARIO(svm)
{
    const Rig rig;
    skipUnless(info<cl_device_svm_capabilities>(clGetDeviceInfo, rig.device, CL_DEVICE_SVM_CAPABILITIES) != 0);
    auto* shared = static_cast<cl_int*>(clSVMAlloc(rig.context, CL_MEM_READ_WRITE, Rig::kBytes, 0));
    const cl_int five = 5;
    cl_int result = 0;
    ok(clEnqueueSVMMemFill(rig.queue, shared, &five, sizeof five, Rig::kBytes, 0, nullptr, nullptr));
    ok(clSetKernelArgSVMPointer(rig.kernel, 0, shared));
    rig.launch();
    ok(clEnqueueSVMMap(rig.queue, CL_TRUE, CL_MAP_READ, shared, 64, 0, nullptr, nullptr));
    ok(clEnqueueSVMUnmap(rig.queue, shared, 0, nullptr, nullptr));
    ok(clEnqueueSVMMemcpy(rig.queue, CL_TRUE, &result, shared + 2, sizeof result, 0, nullptr, nullptr));
    clSVMFree(rig.context, shared);
    std::printf("%d\n", result);
}

SCENARIO(usm)
{
    const Rig rig;
    skipUnless(rig.hasExtension("cl_intel_unified_shared_memory"));
    const auto allocate = rig.extension<clSharedMemAllocINTEL_fn>("clSharedMemAllocINTEL");
    const auto copy = rig.extension<clEnqueueMemcpyINTEL_fn>("clEnqueueMemcpyINTEL");
    auto* shared = static_cast<cl_int*>(allocate(rig.context, rig.device, nullptr, Rig::kBytes, 0, Checked()));
    const cl_int five = 5;
    ok(copy(rig.queue, CL_TRUE, shared + 3, &five, sizeof five, 0, nullptr, nullptr));
    std::printf("%d\n", shared[3]);
    ok(rig.extension<clSetKernelArgMemPointerINTEL_fn>("clSetKernelArgMemPointerINTEL")(rig.kernel, 0, shared));
    rig.launch();
    ok(clFinish(rig.queue));
    ok(rig.extension<clMemBlockingFreeINTEL_fn>("clMemBlockingFreeINTEL")(rig.context, shared));
}

SCENARIO(command_buffer)
{
    const Rig rig;
    skipUnless(rig.hasExtension("cl_khr_command_buffer"));
    auto* commands =
        rig.extension<clCreateCommandBufferKHR_fn>("clCreateCommandBufferKHR")(1, &rig.queue, nullptr, Checked());
    ok(rig.extension<clCommandNDRangeKernelKHR_fn>("clCommandNDRangeKernelKHR")(
        commands, nullptr, nullptr, rig.kernel, 1, nullptr, &Rig::kCount, nullptr, 0, nullptr, nullptr, nullptr));
    ok(rig.extension<clFinalizeCommandBufferKHR_fn>("clFinalizeCommandBufferKHR")(commands));
    const auto enqueue = rig.extension<clEnqueueCommandBufferKHR_fn>("clEnqueueCommandBufferKHR");
    ok(enqueue(0, nullptr, commands, 0, nullptr, nullptr));
    ok(clFinish(rig.queue));
    std::printf("%d\n", rig.read());
}

/// For the fake driver: a newer signature than the headers', and a function that the tracer cannot know.
SCENARIO(other_extensions)
{
    const Rig rig;
    using Longer = cl_int (*)(void*, void*, void*, void*, void*, void*, void*, void*, size_t, size_t, size_t, size_t,
                              cl_uint, void*, cl_uint*, void**);
    cl_uint point = 0;
    void* handle = nullptr;
    ok(rig.extension<Longer>("clCommandCopyBufferRectKHR")({}, {}, {}, {}, {}, {}, {}, {}, 0, 0, 0, 0, 0, {}, &point,
                                                           &handle));
    Dl_info unknown{};
    dladdr(rig.extension<void*>("clPeakEventCountFake"), &unknown);
    std::printf("%u %d %s %d\n", point, handle == &point, unknown.dli_fname,
                clGetExtensionFunctionAddressForPlatform(rig.platform, "clEnqueueMemsetINTEL") == nullptr);
}

SCENARIO(kernel_objects)
{
    const Rig rig;
    cl_kernel clone = clCloneKernel(rig.kernel, Checked());
    cl_kernel listed = nullptr;
    ok(clCreateKernelsInProgram(rig.program, 1, &listed, nullptr));
    cl_mem other = rig.newBuffer(512);
    ok(clSetKernelArg(listed, 0, sizeof(cl_mem), &other));
    const Box origin{2, 0, 0};
    const Box size{8, 2, 1};
    const Box group{4, 1, 1};
    ok(clEnqueueNDRangeKernel(rig.queue, clone, 2, origin.data(), size.data(), group.data(), 0, nullptr, nullptr));
    ok(clEnqueueTask(rig.queue, listed, 0, nullptr, nullptr));
    ok(clFinish(rig.queue));
}

SCENARIO(sub_devices)
{
    const Rig rig;
    skipUnless(info<cl_uint>(clGetDeviceInfo, rig.device, CL_DEVICE_PARTITION_MAX_SUB_DEVICES) >= 2);
    const std::array<cl_device_partition_property, 5> twoUnits{CL_DEVICE_PARTITION_BY_COUNTS, 1, 1,
                                                               CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
    const cl_int value = rig.read();
    for (int round = 0; round < 2; ++round) {
        std::array<cl_device_id, 2> parts{};
        ok(clCreateSubDevices(rig.device, twoUnits.data(), 2, parts.data(), nullptr));
        for (cl_device_id part : parts) {
            cl_context context = clCreateContext(nullptr, 1, &part, nullptr, nullptr, Checked());
            cl_command_queue queue = clCreateCommandQueue(context, part, 0, Checked());
            cl_mem buffer = clCreateBuffer(context, 0, sizeof(cl_int), nullptr, Checked());
            ok(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, sizeof value, &value, 0, nullptr, nullptr));
            ok(clFinish(queue));
        }
    }
}

SCENARIO(two_devices)
{
    for (size_t index = 0; index < 2; ++index) {
        const Rig rig(0, index);
        rig.launch();
        ok(clFinish(rig.queue));
    }
}

/// A user event, an out-of-order queue, a marker, a barrier, and a callback that calls OpenCL.
SCENARIO(events)
{
    static std::atomic<bool> called{false};
    const Rig rig(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event gate = rig.newUserEvent();
    cl_event event = nullptr;
    rig.launch(nullptr, {gate}, &event);
    ok(clSetEventCallback(
        event, CL_COMPLETE,
        [](cl_event done, cl_int, void*) {
            ok(clRetainEvent(done));
            called = true;
        },
        nullptr));
    cl_event marker = nullptr;
    ok(clEnqueueMarkerWithWaitList(rig.queue, 1, &event, &marker));
    ok(clEnqueueBarrierWithWaitList(rig.queue, 0, nullptr, nullptr));
    ok(clSetUserEventStatus(gate, CL_COMPLETE));
    ok(clWaitForEvents(1, &marker));
    std::printf("%d\n", rig.read());
    while (!called)
        std::this_thread::yield();
}

/// Each kernel's event goes into the variable that held its wait list. Some drivers allow that, though PoCL does not.
SCENARIO(event_chain)
{
    const Rig rig;
    cl_event event = nullptr;
    rig.launch(nullptr, {}, &event);
    for (int i = 0; i < 2; ++i)
        ok(clEnqueueNDRangeKernel(rig.queue, rig.kernel, 1, nullptr, &Rig::kCount, nullptr, 1, &event, &event));
    ok(clFinish(rig.queue));
}

/// A destructor callback releases another buffer, so one clReleaseMemObject runs inside another.
SCENARIO(nested_release)
{
    static std::atomic<bool> called{false};
    const Rig rig;
    cl_mem outer = rig.newBuffer();
    ok(clSetMemObjectDestructorCallback(
        outer,
        [](cl_mem, void* inner) {
            ok(clReleaseMemObject(static_cast<cl_mem>(inner)));
            called = true;
        },
        rig.newBuffer()));
    ok(clReleaseMemObject(outer));
    while (!called)
        std::this_thread::yield();
}

/// 200 buffers in turn, so that the driver reuses handles. The last is retained and never freed.
SCENARIO(churn)
{
    const Rig rig;
    for (size_t i = 1; i <= 200; ++i) {
        cl_mem buffer = rig.newBuffer(i * 1024);
        if (i == 200)
            ok(clRetainMemObject(buffer));
        ok(clReleaseMemObject(buffer));
    }
}

/// A source of 200 kB, which spans several chunks, with an error in it.
SCENARIO(bad_build)
{
    const Rig rig;
    const std::string comment = "/*" + std::string(200'000, 'x') + "*/\n";
    std::array<const char*, 2> pieces{comment.c_str(), "kernel void broken() { secret_typo; }JUNK"};
    const std::array<size_t, 2> lengths{0, 37};
    cl_program program = clCreateProgramWithSource(rig.context, 2, pieces.data(), lengths.data(), Checked());
    std::printf("%d\n", clBuildProgram(program, 0, nullptr, "-DBROKEN=1", nullptr, nullptr));
}

/// Every pointer here that the driver has no reason to read is one that cannot be read.
SCENARIO(invalid_calls)
{
    const Rig rig;
    void* const wild = reinterpret_cast<void*>(16); // NOLINT(performance-no-int-to-ptr)
    const auto* sizes = static_cast<const size_t*>(wild);
    auto* untouched = static_cast<cl_event>(wild);
    cl_int error = 0;
    const auto show = [](cl_int result) { std::printf("%d\n", result); };
    show(clFinish(nullptr));
    show(clReleaseMemObject(nullptr));
    show(clWaitForEvents(0, static_cast<cl_event*>(wild)));
    show(clSetKernelArg(rig.kernel, 99, sizeof(cl_mem), wild));
    show(clEnqueueNDRangeKernel(nullptr, rig.kernel, 1, sizes, sizes, sizes, 0, nullptr, &untouched));
    show(clEnqueueNDRangeKernel(rig.queue, rig.kernel, 0, sizes, sizes, sizes, 0, nullptr, nullptr));
    show(clEnqueueReadBuffer(rig.queue, rig.buffer, CL_TRUE, 0, Rig::kBytes + 1, wild, 0, nullptr, nullptr));
    show(clEnqueueReadBuffer(rig.queue, rig.buffer, CL_TRUE, 0, 4, wild, 3, nullptr, nullptr));
    show(clEnqueueMarker(nullptr, nullptr));
    show(clBuildProgram(nullptr, 0, nullptr, static_cast<char*>(wild), nullptr, nullptr));
    show(clGetEventProfilingInfo(nullptr, CL_PROFILING_COMMAND_END, 8, wild, nullptr));
    clCreateCommandQueueWithProperties(nullptr, rig.device, static_cast<cl_queue_properties*>(wild), &error);
    show(error);
    clCreateCommandQueue(rig.context, rig.device, 1 << 20, &error);
    show(error);
    clCreateProgramWithSource(nullptr, 1, static_cast<const char**>(wild), sizes, &error);
    show(error);
    clCreateKernel(rig.program, "missing", &error);
    show(error);
    std::printf("untouched %d\n", untouched == wild);
    clCreateBuffer(rig.context, 0, 0, nullptr, nullptr);
}
