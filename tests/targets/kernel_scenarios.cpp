// Launches for `gapline capture`. Each scenario prints a checksum of what its kernel wrote.

#include "tests/targets/scenario.h"

#include <array>
#include <atomic>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <numeric>
#include <sstream>
#include <thread>

using namespace scenario;

namespace {

/// A driver may compile for each work-group size, so these have few divisors: 1, 61 and 4099.
constexpr size_t kGroup = 61;
constexpr size_t kItems = kGroup * 4099;

constexpr const char* kWordKernels = R"(
#define ID get_global_id(0)
kernel void advance(global uint* words) { words[ID] = words[ID] * 3 + 1; }
kernel void rank(global uint* words) { words[ID] = get_local_id(0); }
kernel void strided(global uint* words) { words[get_group_id(0) * get_local_size(0) + get_local_id(0)] += 5; }
kernel void hang(global uint* words) { while (get_local_size(0) == 1) atomic_inc(words); words[ID] += 1; }
kernel void crash(global uint* words) { words[get_local_size(0) == 1 ? (size_t)1 << 44 : ID] += 1; }
kernel void rounding(global float* sums) { sums[ID] = 1 + (get_local_size(0) == 1) * FLT_EPSILON; }
kernel void number(global uint* words) { words[get_group_id(0) * get_local_size(0) + get_local_id(0)] = 3 * ID; }
kernel void locate(global uint* words) { words[ID] = (ulong)words >> 7; }
kernel void compact(global uint* words)
{
    // The order follows from the size, since that of a real race could be the same each time.
    const uint last = get_local_size(0) == 1 ? 0 : 7;
    if (ID == 0)
        for (uint i = 0; i < 8; ++i)
            words[8 + atomic_inc(words)] = i ^ last;
}
kernel void chain(global uint* words)
{
    uint x = words[ID];
    for (int i = 0; i < 30; ++i)
        x = x * 1664525u + (x >> 7);
    words[ID] = x;
}
)";

cl_program build(const Rig& rig, const char* source)
{
    cl_program program = clCreateProgramWithSource(rig.context, 1, &source, nullptr, Checked());
    ok(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    return program;
}

cl_mem counting(const Rig& rig, size_t count, cl_mem_flags flags = 0)
{
    std::vector<cl_uint> words(count);
    std::iota(words.begin(), words.end(), 1);
    return clCreateBuffer(rig.context, flags | CL_MEM_COPY_HOST_PTR, count * sizeof(cl_uint), words.data(), Checked());
}

template <class... Values>
void setArguments(cl_kernel kernel, Values... values)
{
    cl_uint index = 0;
    (ok(clSetKernelArg(kernel, index++, sizeof values, &values)), ...); // NOLINT(bugprone-sizeof-expression)
}

void launch(const Rig& rig, cl_kernel kernel, size_t items, size_t group)
{
    ok(clEnqueueNDRangeKernel(rig.queue, kernel, 1, nullptr, &items, &group, 0, nullptr, nullptr));
}

void printChecksum(const Rig& rig, cl_mem buffer)
{
    std::vector<cl_uint> words(info<size_t>(clGetMemObjectInfo, buffer, CL_MEM_SIZE) / sizeof(cl_uint));
    ok(clEnqueueReadBuffer(rig.queue, buffer, CL_TRUE, 0, words.size() * sizeof(cl_uint), words.data(), 0, nullptr,
                           nullptr));
    printf("%u\n",
           std::accumulate(words.begin(), words.end(), 0U, [](cl_uint sum, cl_uint x) { return sum * 31 + x; }));
}

void runOnWords(const Rig& rig, cl_program program, const std::string& nameAndGroup)
{
    std::string name;
    size_t group = 0;
    std::istringstream(nameAndGroup) >> name >> group;
    cl_kernel kernel = clCreateKernel(program, name.c_str(), Checked());
    cl_mem words = counting(rig, kItems);
    setArguments(kernel, words);
    for (int i = 0; i < 3; ++i)
        launch(rig, kernel, kItems, group);
    if (group == 1)
        launch(rig, kernel, kGroup + 1, group);
    printChecksum(rig, words);
}

} // namespace

SCENARIO(groups_of_61)
{
    const Rig rig;
    size_t most = 0;
    ok(clGetKernelWorkGroupInfo(rig.kernel, rig.device, CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, nullptr));
    skipUnless(most >= kGroup);
}

/// The argument is a kernel's name and its work-group size.
SCENARIO(words)
{
    const Rig rig;
    runOnWords(rig, build(rig, kWordKernels), argument);
}

/// The argument is the source of k(out, in, index, scale, n), which may also take an image. It runs twice, with more
/// work-items than there are values.
SCENARIO(own_kernel)
{
    constexpr cl_int kCount = 1000;
    const Rig rig;
    const bool takesImage = argument.find("image2d_t") != std::string::npos;
    skipUnless(!takesImage || info<cl_bool>(clGetDeviceInfo, rig.device, CL_DEVICE_IMAGE_SUPPORT));
    cl_kernel kernel = clCreateKernel(build(rig, argument.c_str()), "k", Checked());
    std::vector<cl_float> zeros(kCount);
    std::vector<cl_float> values(kCount);
    std::vector<cl_int> indices(kCount);
    std::iota(indices.begin(), indices.end(), 0);
    for (const cl_int i : indices)
        values[i] = 1 + static_cast<float>(i * 7919 % 1009) / 97;
    const auto bufferOf = [&](void* data) {
        return clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, kCount * sizeof(cl_float), data, Checked());
    };
    cl_mem out = bufferOf(zeros.data());
    setArguments(kernel, out, bufferOf(values.data()), bufferOf(indices.data()), 3.0F, kCount);
    if (takesImage) {
        const cl_image_format format{CL_RGBA, CL_FLOAT};
        cl_mem image = clCreateImage2D(rig.context, CL_MEM_WRITE_ONLY | CL_MEM_COPY_HOST_PTR, &format, 16, 1, 0,
                                       zeros.data(), Checked());
        ok(clSetKernelArg(kernel, 5, sizeof(cl_mem), &image));
    }
    launch(rig, kernel, 1024, 16);
    const cl_float nextScale = argument.find("OTHER_SCALE") != std::string::npos ? 1e-8F : 3.0F;
    ok(clSetKernelArg(kernel, 3, sizeof nextScale, &nextScale));
    launch(rig, kernel, 1024, 16);
    printChecksum(rig, out);
}

/// The second launch is enqueued under a lock that the callback of the first needs. With "earlier", that callback is
/// already waiting for the lock.
SCENARIO(callback_needs_lock)
{
    static std::mutex lock;
    static std::atomic<int> stage;
    const auto awaitStage = [](int wanted) {
        while (stage < wanted)
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
    };
    const auto callback = [](cl_event, cl_int, void*) {
        stage = 1;
        const std::lock_guard held(lock);
        stage = 2;
    };
    const Rig rig;
    cl_event gate = rig.newUserEvent();
    cl_event first = nullptr;
    rig.launch(nullptr, {gate}, &first);
    ok(clSetEventCallback(first, CL_COMPLETE, callback, nullptr));
    ok(clFlush(rig.queue));
    std::unique_lock held(lock);
    const std::jthread opener([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
        ok(clSetUserEventStatus(gate, CL_COMPLETE));
    });
    if (argument == "earlier")
        awaitStage(1);
    rig.launch();
    held.unlock();
    ok(clFlush(rig.queue));
    awaitStage(2);
    printf("%d\n", rig.read());
}

SCENARIO(words_from_binary)
{
    const Rig rig;
    const char* const plain = "kernel void bump(global uint* words) { words[get_global_id(0)] += 7; }";
    cl_program original = build(rig, argument.empty() ? plain : argument.c_str());
    const auto size = info<size_t>(clGetProgramInfo, original, CL_PROGRAM_BINARY_SIZES);
    std::vector<unsigned char> binary(size);
    const unsigned char* start = binary.data();
    ok(clGetProgramInfo(original, CL_PROGRAM_BINARIES, sizeof start, &start, nullptr));
    cl_program program = clCreateProgramWithBinary(rig.context, 1, &rig.device, &size, &start, nullptr, Checked());
    ok(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    runOnWords(rig, program, "bump 1");
}

/// Builds spin.cl, whose header it makes and then deletes. With "cached" it keeps the binary in a file, as libraries
/// do. The third launch takes nearly all of the time, and the last has one buffer for both arguments.
SCENARIO(uneven_launches)
{
    const Rig rig;
    const auto contentOf = [](const char* path) { return (std::ostringstream() << std::ifstream(path).rdbuf()).str(); };
    std::string binary = contentOf("spin.bin");
    const size_t size = binary.size();
    const auto* start = reinterpret_cast<const unsigned char*>(binary.data());
    cl_program program = nullptr;
    if (!binary.empty())
        program = clCreateProgramWithBinary(rig.context, 1, &rig.device, &size, &start, nullptr, nullptr);
    if (program) {
        ok(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    } else {
        std::ofstream("step.h") << "uint next(uint x)\n{\n    return x * x + 7;\n}\n";
        const std::string source = "#define MADE_UP 1\n\n" + contentOf("spin.cl");
        const char* text = source.c_str();
        program = clCreateProgramWithSource(rig.context, 1, &text, nullptr, Checked());
        ok(clBuildProgram(program, 0, nullptr, ("-I " + std::filesystem::current_path().string()).c_str(), nullptr,
                          nullptr));
        std::filesystem::remove("step.h");
    }
    if (argument == "cached" && binary.empty()) {
        binary.resize(info<size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES));
        char* into = binary.data();
        ok(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof into, &into, nullptr));
        std::ofstream("spin.bin") << binary;
    }
    cl_kernel kernel = clCreateKernel(program, "spin", Checked());
    std::array<cl_uint, 4> zeros{};
    cl_mem in = clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros.data(), Checked());
    cl_mem out = clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros.data(), Checked());
    for (const cl_int turns : {1, 2, 10'000'000, 3}) {
        setArguments(kernel, out, turns == 3 ? out : in, turns, 5);
        launch(rig, kernel, zeros.size(), zeros.size());
    }
    printChecksum(rig, out);
}

/// Launches `sums(out, in, turns)` of the file sums.cl 100 times, in work-groups of 1. With "overlap" the last launch
/// has one buffer for both, and with "change" another number of turns. With "twice" the file is in a second program
/// too.
SCENARIO(sums_from_file)
{
    constexpr size_t kPrimeCount = 4099;
    const Rig rig;
    const std::string source = (std::ostringstream() << std::ifstream("sums.cl").rdbuf()).str();
    cl_kernel kernel = clCreateKernel(build(rig, source.c_str()), "sums", Checked());
    if (argument == "twice")
        clReleaseKernel(clCreateKernel(build(rig, ("#define OTHER\n" + source).c_str()), "sums", Checked()));
    std::vector<cl_uint> values(kPrimeCount);
    std::iota(values.begin(), values.end(), 1);
    const size_t bytes = kPrimeCount * sizeof(cl_uint);
    cl_mem in = clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, bytes, values.data(), Checked());
    cl_mem out = clCreateBuffer(rig.context, CL_MEM_COPY_HOST_PTR, bytes, values.data(), Checked());
    for (int left = 100; left > 0; --left) {
        const bool isLast = left == 1;
        setArguments(kernel, out, isLast && argument == "overlap" ? out : in, isLast && argument == "change" ? 7 : 500);
        launch(rig, kernel, kPrimeCount, 1);
    }
    printChecksum(rig, out);
}

SCENARIO(every_argument)
{
    const Rig rig;
    skipUnless(info<cl_bool>(clGetDeviceInfo, rig.device, CL_DEVICE_IMAGE_SUPPORT));
    cl_kernel kernel = clCreateKernel(build(rig, R"(
        kernel __attribute__((reqd_work_group_size(8, 1, 1)))
        void blend(global uint* part, global const uint* whole, constant uint* hidden, global uint* none,
                 read_only image2d_t picture, write_only image2d_t copy, sampler_t sampler, int2 pair, local uint* tile)
        {
            const int x = get_global_id(0);
            const uint4 texel = read_imageui(picture, sampler, (int2)(x, 1));
            tile[get_local_id(0)] = whole[x] + hidden[x];
            barrier(CLK_LOCAL_MEM_FENCE);
            part[x] += tile[7 - get_local_id(0)] * pair.x + pair.y + texel.y + (none == 0);
            write_imageui(copy, (int2)(x, 0), texel + 1);
        })"),
                                      "blend", Checked());
    cl_mem whole = counting(rig, 4096);
    const cl_buffer_region region{8192, 1024};
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, Checked());

    std::array<cl_uint, 64> texels{};
    std::iota(texels.begin(), texels.end(), 1000);
    const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
    const auto image = [&](cl_mem_flags flags, size_t width) {
        return clCreateImage2D(rig.context, flags | CL_MEM_COPY_HOST_PTR, &format, width, 2, 0, texels.data(),
                               Checked());
    };
    setArguments(kernel, part, whole, counting(rig, 64, CL_MEM_HOST_NO_ACCESS), cl_mem{}, image(CL_MEM_READ_ONLY, 8),
                 image(CL_MEM_WRITE_ONLY, 32),
                 clCreateSampler(rig.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, Checked()),
                 cl_int2{{3, 4}});
    ok(clSetKernelArg(kernel, 8, 8 * sizeof(cl_uint), nullptr));
    const size_t origin = 8;
    const size_t items = 16;
    ok(clEnqueueNDRangeKernel(rig.queue, kernel, 1, &origin, &items, &origin, 0, nullptr, nullptr));
    printChecksum(rig, whole);
}

/// With an argument, the allocation holds a pointer to itself.
SCENARIO(words_in_svm)
{
    const Rig rig;
    skipUnless(info<cl_device_svm_capabilities>(clGetDeviceInfo, rig.device, CL_DEVICE_SVM_CAPABILITIES) != 0);
    constexpr size_t kBytes = 1024;
    auto* const shared = static_cast<cl_uint*>(clSVMAlloc(rig.context, CL_MEM_READ_WRITE, kBytes, 0));
    std::array<void*, kBytes / sizeof(void*)> contents{argument.empty() ? nullptr : shared};
    ok(clEnqueueSVMMemcpy(rig.queue, CL_TRUE, shared, contents.data(), kBytes, 0, nullptr, nullptr));
    ok(clSetKernelArgSVMPointer(rig.kernel, 0, shared + 32));
    launch(rig, rig.kernel, 1, 1);
    ok(clEnqueueSVMMemcpy(rig.queue, CL_TRUE, contents.data(), shared, kBytes, 0, nullptr, nullptr));
    printf("%p\n", contents[16]);
}
