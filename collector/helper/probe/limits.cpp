#include "collector/helper/probe/probe.h"

#include "collector/helper/probe/wait_meter.h"
#include "model/base/statistics.h"

namespace gapline::helper {
namespace {

/// Larger than the caches of most devices.
constexpr size_t kMostBufferBytes = size_t{256} << 20;
/// Of one work-item of the kernel compute.
constexpr size_t kFloatOperations = size_t{256} * 4 * 16 * 2;
constexpr const char* kLimitsSource = R"(
kernel void idle(global float* data) {}
kernel void touch(global float4* data) { data[get_global_id(0)] += 1; }
kernel void compute(global float* data)
{
    const float k = data[0] * 1e-9f + 0.5f;
    float16 a = (float16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) + (float)get_global_id(0);
    float16 b = a + 16, c = a + 32, d = a + 48;
    for (int i = 0; i < 256; ++i) {
        a = a * k + k;
        b = b * k + k;
        c = c * k + k;
        d = d * k + k;
    }
    if (any(a + b + c + d < 0))
        data[1] = 0;
}
)";

/// Half of the largest that the device allows, in whole mebibytes.
size_t bufferBytesFor(const Device& device)
{
    return std::min<size_t>(kMostBufferBytes, device.info<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE) >> 21 << 20);
}

class LimitsBench {
public:
    explicit LimitsBench(const Device& device)
        : m_device(device.opened(0)), m_bytes(bufferBytesFor(device)),
          m_buffer(CREATED(clCreateBuffer, m_device.context, CL_MEM_READ_WRITE, m_bytes, nullptr))
    {
        constexpr float kZero = 0;
        CHECKED(clEnqueueFillBuffer, m_device.queue, m_buffer, &kZero, sizeof kZero, 0, m_bytes, 0, nullptr, nullptr);
        cl_program program = m_device.createProgram(kLimitsSource);
        m_device.build(program, "");
        const size_t itemsOfUnit = device.isCpu() ? 2048 : 8192;
        m_idle = prepare(program, "idle", 1);
        m_touch = prepare(program, "touch", m_bytes / sizeof(cl_float4));
        m_compute = prepare(program, "compute", itemsOfUnit * device.info<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS));
    }

    DeviceLimits measure() const
    {
        DeviceLimits limits;
        std::vector<int64_t> tripsNs;
        while (tripsNs.size() < 100)
            tripsNs.push_back(timeOf([&] { enqueue(m_idle); }));
        limits.launchNs = quantile(tripsNs, 0.25);
        limits.memoryRate = bestRate(2 * m_bytes, [&] { enqueue(m_touch); });
        limits.floatRate = bestRate(m_compute.items * kFloatOperations, [&] { enqueue(m_compute); });

        const size_t bytes = m_bytes / 8;
        cl_mem pinned = CREATED(clCreateBuffer, m_device.context, CL_MEM_ALLOC_HOST_PTR, bytes, nullptr);
        void* const mapped = CREATED(clEnqueueMapBuffer, m_device.queue, pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                     bytes, 0, nullptr, nullptr);
        std::vector<char> pageable(bytes, 1);
        limits.pinnedRates = transferRates(mapped, bytes);
        limits.pageableRates = transferRates(pageable.data(), bytes);
        return limits;
    }

private:
    struct Launch {
        cl_kernel kernel = nullptr;
        size_t items = 0;
    };

    Launch prepare(cl_program program, const char* name, size_t items) const
    {
        const Launch launch{CREATED(clCreateKernel, program, name), items};
        CHECKED(clSetKernelArg, launch.kernel, 0, sizeof(cl_mem), &m_buffer);
        // A driver may compile at the first launch of each size, which is no part of the measurement.
        timeOf([&] { enqueue(launch); });
        return launch;
    }

    void enqueue(const Launch& launch) const
    {
        CHECKED(clEnqueueNDRangeKernel, m_device.queue, launch.kernel, 1, nullptr, &launch.items, nullptr, 0, nullptr,
                nullptr);
    }

    template <class Command>
    int64_t timeOf(Command command, int64_t count = 1) const
    {
        const int64_t startNs = wire::nowNs();
        for (int64_t i = 0; i < count; ++i)
            command();
        CHECKED(clFinish, m_device.queue);
        return std::max<int64_t>((wire::nowNs() - startNs) / count, 1);
    }

    /// By the host's clock, which every driver has, over enough commands for their latency not to count.
    template <class Command>
    int64_t bestRate(size_t amount, Command command) const
    {
        timeOf(command);
        int64_t bestNs = timeOf(command);
        const int64_t count = std::clamp<int64_t>(3'000'000 / bestNs, 1, 100);
        for (const int64_t untilNs = wire::nowNs() + 50'000'000; wire::nowNs() < untilNs;)
            bestNs = std::min(bestNs, timeOf(command, count));
        return scaled(static_cast<int64_t>(amount), 1e9 / static_cast<double>(bestNs));
    }

    std::array<int64_t, 2> transferRates(void* host, size_t bytes) const
    {
        cl_command_queue queue = m_device.queue;
        const auto write = [&] {
            CHECKED(clEnqueueWriteBuffer, queue, m_buffer, CL_TRUE, 0, bytes, host, 0, nullptr, nullptr);
        };
        const auto read = [&] {
            CHECKED(clEnqueueReadBuffer, queue, m_buffer, CL_TRUE, 0, bytes, host, 0, nullptr, nullptr);
        };
        return {bestRate(bytes, write), bestRate(bytes, read)};
    }

    Device m_device;
    size_t m_bytes;
    cl_mem m_buffer;
    Launch m_idle;
    Launch m_touch;
    Launch m_compute;
};

} // namespace

Measured<DeviceLimits> measureLimits(const Device& device)
{
    const LimitsBench bench(device);
    const WaitMeter meter;
    const DeviceLimits limits = bench.measure();
    return {limits, meter.read()};
}

} // namespace gapline::helper
