// NVML comes with NVIDIA's driver and has no header outside CUDA, so the little that is used is declared here.

#include "collector/helper/replay/counters.h"

#include "model/base/statistics.h"

#include <dlfcn.h>

namespace gapline::helper {
namespace {

/// nvmlGpmMetric_t.
struct GpmMetric {
    unsigned id;
    int result;
    double value;
    std::array<const char*, 3> names;
};

/// nvmlGpmMetricsGet_t, whose array grows from release to release.
struct GpmRequest {
    unsigned version = 1;
    unsigned count = 0;
    void* firstSample = nullptr;
    void* secondSample = nullptr;
    std::array<GpmMetric, 1024> metrics{};
};

constexpr std::array<std::pair<unsigned, const char*>, 7> kGpmMetrics{{{2, "sm_busy_percent"},
                                                                       {3, "occupancy_percent"},
                                                                       {10, "dram_bandwidth_percent"},
                                                                       {12, "fp32_percent"},
                                                                       {11, "fp64_percent"},
                                                                       {13, "fp16_percent"},
                                                                       {4, "integer_percent"}}};

template <class... Args>
void callNvml(const char* name, Args... args)
{
    static void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    const auto function = reinterpret_cast<int (*)(Args...)>(library ? dlsym(library, name) : nullptr);
    if (!function)
        throw Error("{} was not found in libnvidia-ml.so.1", name);
    if (const int result = function(args...); result != 0)
        throw Error("{} returned {}", name, result);
}

std::string nvmlNameOf(const Device& device)
{
    const auto uuid = device.info<std::array<unsigned char, CL_UUID_SIZE_KHR>>(CL_DEVICE_UUID_KHR);
    std::string name = "GPU-";
    for (size_t i = 0; i < uuid.size(); ++i)
        name += fmt::format("{}{:02x}", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", uuid[i]);
    return name;
}

} // namespace

void readNvidiaCounters(const Device& device, const Loop& loop, ReplayResult& result)
{
    void* gpu = nullptr;
    GpmRequest request;
    for (const auto& [id, name] : kGpmMetrics)
        request.metrics[request.count++].id = id;
    try {
        callNvml("nvmlInit_v2");
        callNvml("nvmlDeviceGetHandleByUUID", nvmlNameOf(device).c_str(), &gpu);
        callNvml("nvmlGpmSampleAlloc", &request.firstSample);
        callNvml("nvmlGpmSampleAlloc", &request.secondSample);
        callNvml("nvmlGpmSampleGet", gpu, request.firstSample);
    } catch (const Error& error) {
        result.countersNote = fmt::format("NVML gives these for a whole GPU from Hopper on. Here {}.", error.what());
        return;
    }
    // The counters lag, so the loop first runs until they have settled.
    loop();
    callNvml("nvmlGpmSampleGet", gpu, request.firstSample);
    const LoopTime time = loop();
    callNvml("nvmlGpmSampleGet", gpu, request.secondSample);
    callNvml("nvmlGpmMetricsGet", &request);

    // As shares of the kernel's own time, without the gaps between its launches.
    const double duty = std::clamp(ratio(time.kernelNs, time.wallNs), 0.01, 1.0);
    for (size_t i = 0; i < kGpmMetrics.size(); ++i) {
        if (request.metrics[i].result == 0 && request.metrics[i].value >= 0)
            result.counters.push_back({kGpmMetrics[i].second, std::min(request.metrics[i].value / duty, 100.0)});
    }
}

} // namespace gapline::helper
