// Programs whose kernels a trial replaces with rewritten ones. Their output must not show that. Only the standard error
// has the number of launches that a rewritten kernel made.

#include "tests/targets/scenario.h"
#include "tests/targets/twin_source.h"

#include <array>
#include <numeric>
#include <sstream>
#include <thread>

using namespace scenario;

namespace {

using Size = std::array<size_t, 2>;
constexpr Size kGlobal{8, 4};
constexpr Size kGroup{4, 2};
constexpr size_t kItems = 32;

struct Scaler : Rig {
    Scaler() = default;
    Scaler(const Scaler&) = delete;
    Scaler& operator=(const Scaler&) = delete;
    ~Scaler()
    {
        std::array<cl_int, kItems> values{};
        ok(clEnqueueReadBuffer(queue, to, CL_TRUE, 0, sizeof values, values.data(), 0, nullptr, nullptr));
        for (const cl_int value : values)
            printf("%d ", value);
        fprintf(stderr, "rewritten %d.\n", read());
    }

    cl_mem numbers(size_t count) const
    {
        std::vector<cl_int> values(count);
        std::iota(values.begin(), values.end(), 1);
        return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * sizeof(cl_int), values.data(), Checked());
    }

    cl_program unbuilt() const
    {
        const char* source = kTwinSource;
        return clCreateProgramWithSource(context, 1, &source, nullptr, Checked());
    }

    static cl_program built(cl_program made, const char* options = kTwinOptions)
    {
        ok(clBuildProgram(made, 0, nullptr, options, nullptr, nullptr));
        return made;
    }

    /// With all of its arguments.
    cl_kernel kernelOf(cl_program owner) const
    {
        cl_kernel made = clCreateKernel(owner, "scale", Checked());
        const cl_int factor = 3;
        setMemory(made, to, from);
        ok(clSetKernelArg(made, 2, sizeof(cl_mem), &buffer));
        ok(clSetKernelArg(made, 3, sizeof factor, &factor));
        ok(clSetKernelArg(made, 4, kItems * sizeof(cl_int), nullptr));
        return made;
    }

    static void setMemory(cl_kernel scale, cl_mem target, cl_mem source)
    {
        ok(clSetKernelArg(scale, 0, sizeof(cl_mem), &target));
        ok(clSetKernelArg(scale, 1, sizeof(cl_mem), &source));
    }

    cl_int run(cl_kernel scale, Size group = kGroup, Size global = kGlobal) const
    {
        return clEnqueueNDRangeKernel(queue, scale, 2, nullptr, global.data(), group.data(), 0, nullptr, nullptr);
    }

    cl_mem to = numbers(kItems);
    cl_mem from = numbers(kItems);
};

cl_mem partOf(cl_mem whole, size_t offset, size_t bytes)
{
    const cl_buffer_region region{offset, bytes};
    return clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, Checked());
}

void launchAs(const Scaler& rig, cl_kernel scale, const std::string& habit)
{
    constexpr size_t kPage = 4096;
    Scaler::setMemory(scale, rig.to, rig.from);
    if (habit == "task")
        return ok(clEnqueueTask(rig.queue, scale, 0, nullptr, nullptr));
    if (habit == "same")
        Scaler::setMemory(scale, rig.to, rig.to);
    if (habit == "parts" || habit == "overlap") {
        cl_mem whole = rig.numbers(kPage);
        Scaler::setMemory(scale, partOf(whole, 0, habit == "parts" ? kPage : 2 * kPage), partOf(whole, kPage, kPage));
    }
    const bool hasOtherGroup = habit == "group" || habit == "overlap";
    ok(rig.run(scale, hasOtherGroup ? Size{1, 1} : kGroup, habit == "short" ? Size{8, 2} : kGlobal));
}

void printQueries(const Scaler& rig, cl_program program, cl_kernel scale)
{
    using Text = std::array<char, 1024>;
    printf("references %u %u %u %u\n", info<cl_uint>(clGetContextInfo, rig.context, CL_CONTEXT_REFERENCE_COUNT),
           info<cl_uint>(clGetProgramInfo, program, CL_PROGRAM_REFERENCE_COUNT),
           info<cl_uint>(clGetKernelInfo, scale, CL_KERNEL_REFERENCE_COUNT),
           info<cl_uint>(clGetMemObjectInfo, rig.from, CL_MEM_REFERENCE_COUNT));
    printf("own program %d\n", info<cl_program>(clGetKernelInfo, scale, CL_KERNEL_PROGRAM) == program);
    puts(info<Text>(clGetProgramInfo, program, CL_PROGRAM_SOURCE).data());
    puts(info<Text>(clGetProgramBuildInfo, program, rig.device, CL_PROGRAM_BUILD_OPTIONS).data());
    puts(info<Text>(clGetProgramBuildInfo, program, rig.device, CL_PROGRAM_BUILD_LOG).data());
}

cl_program copyByBinary(const Scaler& rig, cl_program program)
{
    std::vector<unsigned char> binary(info<size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES));
    const unsigned char* start = binary.data();
    const size_t bytes = binary.size();
    ok(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof start, &start, nullptr));
    return clCreateProgramWithBinary(rig.context, 1, &rig.device, &bytes, &start, nullptr, Checked());
}

} // namespace

/// Three plain launches, and one more for each word of the argument.
SCENARIO(twin_launches)
{
    const Scaler rig;
    cl_kernel scale = rig.kernelOf(Scaler::built(rig.unbuilt()));
    std::istringstream habits("plain plain plain " + argument);
    for (std::string habit; habits >> habit;)
        launchAs(rig, scale, habit);
}

SCENARIO(twin_objects)
{
    const Scaler rig;
    cl_program program = Scaler::built(rig.unbuilt());
    cl_kernel scale = rig.kernelOf(program);
    printQueries(rig, program, scale);
    printf("rebuild %d\n", clBuildProgram(program, 0, nullptr, "-DOTHER", nullptr, nullptr));
    ok(rig.run(scale));
    cl_kernel unset = clCreateKernel(program, "scale", Checked());
    printf("no arguments %d\n", rig.run(unset));
    printf("bad group %d\n", rig.run(scale, {3, 2}));
    printf("bad dimensions %d\n",
           clEnqueueNDRangeKernel(rig.queue, scale, 0, nullptr, kGlobal.data(), nullptr, 0, nullptr, nullptr));
    ok(clReleaseKernel(unset));
    ok(clReleaseKernel(scale));

    scale = rig.kernelOf(program);
    ok(clReleaseProgram(program));
    ok(rig.run(scale));
    cl_kernel clone = clCloneKernel(scale, nullptr);
    skipUnless(clone != nullptr);
    const cl_int factor = 100;
    ok(clSetKernelArg(clone, 3, sizeof factor, &factor));
    // PoCL 3.1 takes a clone's local argument for a value, and reads past its end at the launch.
    ok(clSetKernelArg(clone, 4, kItems * sizeof(cl_int), nullptr));
    ok(rig.run(clone));
    ok(rig.run(scale));
}

/// No command runs, so the driver holds no reference for one.
SCENARIO(twin_releases)
{
    const Scaler rig;
    for (const bool programGoesFirst : {true, false}) {
        cl_program program = Scaler::built(rig.unbuilt());
        cl_kernel scale = rig.kernelOf(program);
        ok(programGoesFirst ? clReleaseProgram(program) : clReleaseKernel(scale));
        printf("%u\n", info<cl_uint>(clGetContextInfo, rig.context, CL_CONTEXT_REFERENCE_COUNT));
        ok(programGoesFirst ? clReleaseKernel(scale) : clReleaseProgram(program));
        printf("%u\n", info<cl_uint>(clGetContextInfo, rig.context, CL_CONTEXT_REFERENCE_COUNT));
    }
}

SCENARIO(twin_programs)
{
    const Scaler rig;
    cl_program program = Scaler::built(rig.unbuilt());
    cl_kernel scale = rig.kernelOf(program);
    ok(rig.run(scale));
    ok(clFinish(rig.queue));
    ok(rig.run(rig.kernelOf(Scaler::built(copyByBinary(rig, program)))));
    ok(rig.run(rig.kernelOf(Scaler::built(rig.unbuilt(), "-DOTHER"))));
    cl_program part = rig.unbuilt();
    ok(clCompileProgram(part, 0, nullptr, kTwinOptions, 0, nullptr, nullptr, nullptr, nullptr));
    ok(rig.run(rig.kernelOf(clLinkProgram(rig.context, 0, nullptr, "", 1, &part, nullptr, nullptr, Checked()))));
}

SCENARIO(twin_arguments)
{
    const Scaler rig;
    skipUnless(info<cl_device_svm_capabilities>(clGetDeviceInfo, rig.device, CL_DEVICE_SVM_CAPABILITIES) != 0);
    skipUnless(info<cl_bool>(clGetDeviceInfo, rig.device, CL_DEVICE_IMAGE_SUPPORT));
    cl_program program = Scaler::built(rig.unbuilt());

    cl_kernel pick = clCreateKernel(program, "pick", Checked());
    std::array<cl_int, 8> texels{10, 0, 0, 0, 20, 0, 0, 0};
    const cl_image_format format{CL_RGBA, CL_SIGNED_INT32};
    cl_mem picture = clCreateImage2D(rig.context, CL_MEM_COPY_HOST_PTR, &format, 2, 1, 0, texels.data(), Checked());
    cl_sampler sampler = clCreateSampler(rig.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, Checked());
    Scaler::setMemory(pick, rig.to, picture);
    ok(clSetKernelArg(pick, 2, sizeof(cl_mem), &rig.buffer));
    ok(clSetKernelArg(pick, 3, sizeof(cl_sampler), &sampler));
    ok(clEnqueueTask(rig.queue, pick, 0, nullptr, nullptr));

    cl_kernel scale = rig.kernelOf(program);
    void* shared = clSVMAlloc(rig.context, CL_MEM_READ_WRITE, Rig::kBytes, 0);
    const cl_int seven = 7;
    ok(clEnqueueSVMMemFill(rig.queue, shared, &seven, sizeof seven, Rig::kBytes, 0, nullptr, nullptr));
    ok(clSetKernelArgSVMPointer(scale, 1, shared));
    ok(rig.run(scale));
    ok(clSetKernelExecInfo(scale, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof shared, &shared));
    ok(rig.run(scale));
}

/// Each thread has its own kernel object, with its own factor.
SCENARIO(twin_threads)
{
    const Scaler rig;
    cl_program program = Scaler::built(rig.unbuilt());
    const auto work = [&](cl_int factor) {
        cl_kernel scale = rig.kernelOf(program);
        ok(clSetKernelArg(scale, 3, sizeof factor, &factor));
        for (int i = 0; i < 200; ++i)
            ok(rig.run(scale));
    };
    const std::jthread first(work, 1);
    const std::jthread second(work, 1000);
}
