// gapline-probe: the one part of Gapline that calls OpenCL by itself. It runs as a process of its own, so that a driver
// that crashes or hangs harms nothing else. It prints lines of tab-separated fields.
//
//   list             the loader, and each platform and device
//   load LIBRARY     whether a driver's library loads
//   trial N          a little work on device N, for `gapline doctor` to record
//   costs DEVICE     what its driver spends on a profiled command
//   limits DEVICE    its bandwidth, arithmetic rate, launch latency and transfer rates
//   log DEVICE FILE OPTIONS   what its compiler says of a source file
//
// A DEVICE is four arguments: its identity, name, platform and number of compute units.

#define CL_TARGET_OPENCL_VERSION 300
#define CL_HPP_CL_1_2_DEFAULT_BUILD // Or the bindings ask for OpenCL C 2.0, which an OpenCL 3.0 driver may refuse.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include "collector/record/probe/wait_meter.h"
#include "collector/wire/clock.h"
#include "model/base/statistics.h"
#include "model/base/strings.h"

#include <CL/opencl.hpp>
#include <cstdio>
#include <dlfcn.h>
#include <fstream>

#include "collector/driver/device_identity.h"
#include "collector/driver/linked_api.h"
#include "collector/record/probe/limits_bench.h"

using namespace gapline;

namespace {

constexpr int kRounds = 5;
constexpr int kCommands = 40;
/// Longer than an enqueue takes, so that in a stream of these the device never waits for the host.
constexpr int64_t kLongKernelNs = 60'000;

constexpr const char* kSource = R"(
kernel void spin(global uint* out, int steps)
{
    uint x = out[0];
    for (int i = 0; i < steps; ++i)
        x = x * 1664525u + (x >> 7);
    out[0] = x;
}
)";

std::vector<cl::Device> allDevices(bool prints = false)
{
    std::vector<cl::Platform> platforms;
    cl::Platform::get(&platforms);
    std::vector<cl::Device> all;
    for (const cl::Platform& platform : platforms) {
        std::vector<cl::Device> devices;
        platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
        if (prints)
            std::printf("platform\t%s\t%s\n", platform.getInfo<CL_PLATFORM_NAME>().c_str(),
                        platform.getInfo<CL_PLATFORM_VERSION>().c_str());
        for (const cl::Device& device : devices) {
            if (prints)
                std::printf("device\t%s\t%s\t%s\n", device.getInfo<CL_DEVICE_NAME>().c_str(),
                            device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU ? "CPU" : "GPU or accelerator",
                            device.getInfo<CL_DRIVER_VERSION>().c_str());
            all.push_back(device);
        }
    }
    return all;
}

enum class Profiling : uint8_t {
    Off,
    OfQueue, ///< The command has no event. ROCm, rusticl and clvk profile it all the same.
    Timed,
};

class Bench {
public:
    explicit Bench(const cl::Device& device)
        : m_context(device), m_queues{cl::CommandQueue(m_context, device),
                                      cl::CommandQueue(m_context, device, CL_QUEUE_PROFILING_ENABLE)},
          m_kernel(cl::Program(m_context, kSource, true), "spin"), m_buffer(m_context, CL_MEM_READ_WRITE, sizeof m_word)
    {
        m_kernel.setArg(0, m_buffer);
        setSteps(0);
        for (const Profiling profiling : {Profiling::Off, Profiling::Timed}) {
            roundTrips(profiling, true);
            roundTrips(profiling, false);
        }
    }

    /// The median times of an enqueue, and from there until a wait for its command has returned.
    std::pair<int64_t, int64_t> roundTrips(Profiling profiling, bool isTransfer)
    {
        std::vector<int64_t> enqueuesNs;
        std::vector<int64_t> tripsNs;
        for (int i = 0; i < kCommands; ++i) {
            cl::Event event;
            const int64_t startNs = wire::nowNs();
            enqueue(profiling, isTransfer, event);
            enqueuesNs.push_back(wire::nowNs() - startNs);
            queueFor(profiling).finish();
            tripsNs.push_back(wire::nowNs() - startNs);
        }
        return {median(enqueuesNs), median(tripsNs)};
    }

    /// The time from one kernel of a stream to the next, and if profiled what the driver says that each runs for.
    std::pair<int64_t, int64_t> stream(Profiling profiling)
    {
        // The difference of two lengths leaves out the first launch and the last wake.
        std::array<int64_t, 2> lengthsNs{};
        std::vector<int64_t> runsNs;
        for (const bool isLong : {false, true}) {
            std::vector<cl::Event> events(isLong ? 4 + kCommands : 4);
            const int64_t startNs = wire::nowNs();
            for (cl::Event& event : events)
                enqueue(profiling, false, event);
            queueFor(profiling).finish();
            lengthsNs[isLong] = wire::nowNs() - startNs;
            for (size_t i = 0; profiling == Profiling::Timed && i < events.size(); ++i)
                runsNs.push_back(static_cast<int64_t>(events[i].getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                                                      events[i].getProfilingInfo<CL_PROFILING_COMMAND_START>()));
        }
        return {(lengthsNs[1] - lengthsNs[0]) / kCommands, median(runsNs)};
    }

    void setSteps(int64_t steps) { m_kernel.setArg(1, static_cast<cl_int>(steps)); }

private:
    cl::CommandQueue& queueFor(Profiling profiling) { return m_queues[profiling != Profiling::Off]; }

    void enqueue(Profiling profiling, bool isTransfer, cl::Event& event)
    {
        cl::Event* wanted = profiling == Profiling::Timed ? &event : nullptr;
        if (isTransfer)
            queueFor(profiling).enqueueWriteBuffer(m_buffer, CL_FALSE, 0, sizeof m_word, &m_word, nullptr, wanted);
        else
            queueFor(profiling).enqueueNDRangeKernel(m_kernel, cl::NullRange, cl::NDRange(1), cl::NullRange, nullptr,
                                                     wanted);
    }

    cl_uint m_word = 1;
    cl::Context m_context;
    std::array<cl::CommandQueue, 2> m_queues;
    cl::Kernel m_kernel;
    cl::Buffer m_buffer;
};

void printWaits(const WaitMeter& meter)
{
    const WaitMeter::Result waits = meter.read();
    std::printf("waited\t%ld\t%ld\n", waits.lostNs, waits.ranNs);
}

/// What one kind of profiling adds to a command in each round. By whether it is a transfer, where that matters.
struct AddedTimes {
    Profiling profiling;
    std::array<std::vector<int64_t>, 2> enqueuesNs{};
    std::array<std::vector<int64_t>, 2> tripsNs{};
    std::vector<int64_t> streamsNs{};

    void print(const char* word, bool isTransfer) const
    {
        const auto cost = [](const std::vector<int64_t>& samplesNs) { return std::max<int64_t>(0, median(samplesNs)); };
        std::printf("%s\t%d\t%ld\t%ld\t%ld", word, isTransfer, cost(enqueuesNs[isTransfer]), cost(tripsNs[isTransfer]),
                    cost(streamsNs));
    }
};

void printCosts(const cl::Device& device)
{
    Bench bench(device);
    const WaitMeter meter;
    std::vector<int64_t> bareTripsNs;
    AddedTimes timed{Profiling::Timed};
    AddedTimes ofQueue{Profiling::OfQueue};
    for (int round = 0; round < kRounds; ++round) {
        for (const bool isTransfer : {false, true}) {
            const auto [bareEnqueueNs, bareTripNs] = bench.roundTrips(Profiling::Off, isTransfer);
            bareTripsNs.push_back(bareTripNs);
            for (AddedTimes* added : {&timed, &ofQueue}) {
                const auto [enqueueNs, tripNs] = bench.roundTrips(added->profiling, isTransfer);
                added->enqueuesNs[isTransfer].push_back(enqueueNs - bareEnqueueNs);
                added->tripsNs[isTransfer].push_back(tripNs - bareTripNs);
            }
        }
    }
    constexpr int64_t kTrialSteps = 10'000;
    bench.setSteps(kTrialSteps);
    const int64_t trialNs = bench.stream(Profiling::Timed).second;
    bench.setSteps(std::clamp<int64_t>(scaled(kTrialSteps, ratio(kLongKernelNs, trialNs)), 100, 1'000'000));
    std::vector<int64_t> gapsNs;
    for (int round = 0; round < kRounds; ++round) {
        const int64_t barePeriodNs = bench.stream(Profiling::Off).first;
        const auto [periodNs, runNs] = bench.stream(Profiling::Timed);
        timed.streamsNs.push_back(periodNs - barePeriodNs);
        ofQueue.streamsNs.push_back(bench.stream(Profiling::OfQueue).first - barePeriodNs);
        gapsNs.push_back(barePeriodNs - runNs);
    }
    printWaits(meter);
    std::printf("latency\t%ld\n", median(bareTripsNs) + std::abs(median(gapsNs)));
    for (const bool isTransfer : {false, true}) {
        timed.print("cost", isTransfer);
        std::printf("\t%ld\n", median(gapsNs));
        ofQueue.print("queue", isTransfer);
        std::printf("\n");
    }
}

void printLimits(const cl::Device& device)
{
    LimitsBench bench(device);
    const WaitMeter meter;
    const DeviceLimits limits = bench.measure();
    printWaits(meter);
    std::printf("limits\t%ld\t%ld\t%ld\t%ld\t%ld\t%ld\t%ld\n", limits.memoryRate, limits.floatRate, limits.launchNs,
                limits.pinnedRates[0], limits.pinnedRates[1], limits.pageableRates[0], limits.pageableRates[1]);
}

void printLog(const cl::Device& device, const std::string& path, const std::string& options)
{
    std::string source;
    std::getline(std::ifstream(path), source, '\0');
    const cl::Program program(cl::Context(device), source);
    program.build(device, options.c_str());
    std::puts(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device).c_str());
}

/// Equal cards have equal names. A CPU driver's settings change its compute units, and so its speed.
bool isWanted(const cl::Device& device, const std::vector<std::string>& arguments)
{
    const auto platform = infoFrom<cl_platform_id>(LinkedApi::getDeviceInfo, device(), CL_DEVICE_PLATFORM);
    const std::array<std::string, 4> words{
        identityOf(LinkedApi(), device()).data(), device.getInfo<CL_DEVICE_NAME>(),
        cl::Platform(platform).getInfo<CL_PLATFORM_NAME>(),
        std::to_string(infoFrom<cl_uint>(LinkedApi::getDeviceInfo, device(), CL_DEVICE_MAX_COMPUTE_UNITS))};
    // A driver can count zero bytes at the end of a text.
    const auto isSame = [](const std::string& told, const std::string& wanted) {
        return trimmed(before(told, {"\0", 1})) == trimmed(wanted);
    };
    return std::equal(words.begin(), words.end(), arguments.begin() + 2, isSame);
}

int run(const std::vector<std::string>& arguments)
{
    const std::string& mode = arguments[1];
    const std::string& argument = arguments[2];
    if (mode == "list") {
        if (Dl_info loader; dladdr(dlsym(RTLD_DEFAULT, "clGetPlatformIDs"), &loader) != 0)
            std::printf("loader\t%s\n", loader.dli_fname);
        allDevices(true);
        return 0;
    }
    if (mode == "load") {
        const bool loads = dlopen(argument.c_str(), RTLD_LAZY) != nullptr;
        std::printf("%s\t%s\n", loads ? "loaded" : "error", loads ? "" : dlerror());
        return loads ? 0 : 1;
    }
    const std::vector<cl::Device> devices = allDevices();
    for (size_t i = 0; i < devices.size(); ++i) {
        if (mode == "trial" && parseInteger<size_t>(argument) == i) {
            const Bench work(devices[i]);
            return 0;
        }
        if (mode == "trial" || !isWanted(devices[i], arguments))
            continue;
        if (mode == "costs")
            printCosts(devices[i]);
        else if (mode == "limits")
            printLimits(devices[i]);
        else
            printLog(devices[i], arguments[6], arguments[7]);
        return 0;
    }
    std::printf("error\tno such device\n");
    return 1;
}

} // namespace

int main(int argc, char** argv)
{
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    try {
        std::vector<std::string> arguments(argv, argv + argc);
        arguments.resize(8);
        return run(arguments);
    } catch (const cl::Error& error) {
        std::printf("error\t%s\t%d\n", error.what(), error.err());
        return 1;
    }
}
