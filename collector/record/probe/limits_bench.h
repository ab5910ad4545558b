#pragma once

// Part of gapline-probe: measures a device's limits. Include it after OpenCL's C++ bindings.

#include "collector/wire/clock.h"
#include "model/base/statistics.h"
#include "model/kernel/device_limits.h"

namespace gapline {

class LimitsBench {
public:
    explicit LimitsBench(const cl::Device& device)
        : m_device(device), m_context(device), m_queue(m_context, device), m_program(m_context, kSource, true),
          m_bytes(std::min<size_t>(kMostBytes, device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>() >> 21 << 20)),
          m_buffer(m_context, CL_MEM_READ_WRITE, m_bytes)
    {
        m_queue.enqueueFillBuffer(m_buffer, 0.0F, 0, m_bytes);
        // A driver may compile at the first launch of each size, which is no part of the measurement.
        launch(kernel("idle"), 1);
        launch(kernel("touch"), m_bytes / sizeof(cl_float4));
        launch(kernel("compute"), computeItems());
        m_queue.finish();
    }

    DeviceLimits measure()
    {
        DeviceLimits limits;
        std::vector<int64_t> tripsNs;
        const cl::Kernel empty = kernel("idle");
        while (tripsNs.size() < 100)
            tripsNs.push_back(timeOf([&] { launch(empty, 1); }));
        limits.launchNs = quantile(tripsNs, 0.25);

        const cl::Kernel touch = kernel("touch");
        limits.memoryRate = bestRate(2 * m_bytes, [&] { launch(touch, m_bytes / sizeof(cl_float4)); });

        const size_t items = computeItems();
        const cl::Kernel compute = kernel("compute");
        limits.floatRate = bestRate(items * kFloatOperations, [&] { launch(compute, items); });

        const size_t bytes = m_bytes / 8;
        const cl::Buffer pinned(m_context, CL_MEM_ALLOC_HOST_PTR, bytes);
        void* const mapped = m_queue.enqueueMapBuffer(pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes);
        std::vector<char> pageable(bytes, 1);
        limits.pinnedRates = transferRates(mapped, bytes);
        limits.pageableRates = transferRates(pageable.data(), bytes);
        m_queue.enqueueUnmapMemObject(pinned, mapped);
        m_queue.finish();
        return limits;
    }

private:
    /// Larger than the caches of most devices.
    static constexpr size_t kMostBytes = size_t{256} << 20;
    static constexpr size_t kFloatOperations = size_t{256} * 4 * 16 * 2;
    static constexpr const char* kSource = R"(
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

    size_t computeItems() const
    {
        const bool isCpu = m_device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU;
        return size_t{m_device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>()} * (isCpu ? 2048 : 8192);
    }

    cl::Kernel kernel(const char* name) const
    {
        cl::Kernel made(m_program, name);
        made.setArg(0, m_buffer);
        return made;
    }

    void launch(const cl::Kernel& what, size_t items) const
    {
        m_queue.enqueueNDRangeKernel(what, cl::NullRange, items);
    }

    template <class Enqueue>
    int64_t timeOf(Enqueue enqueue, int64_t count = 1) const
    {
        const int64_t startNs = wire::nowNs();
        for (int64_t i = 0; i < count; ++i)
            enqueue();
        m_queue.finish();
        return std::max<int64_t>((wire::nowNs() - startNs) / count, 1);
    }

    /// By the host's clock, which every driver has, over enough commands for their latency not to count.
    template <class Enqueue>
    int64_t bestRate(size_t amount, Enqueue enqueue) const
    {
        timeOf(enqueue);
        int64_t bestNs = timeOf(enqueue);
        const int64_t count = std::clamp<int64_t>(3'000'000 / bestNs, 1, 100);
        for (const int64_t untilNs = wire::nowNs() + 50'000'000; wire::nowNs() < untilNs;)
            bestNs = std::min(bestNs, timeOf(enqueue, count));
        return scaled(static_cast<int64_t>(amount), 1e9 / static_cast<double>(bestNs));
    }

    std::array<int64_t, 2> transferRates(void* host, size_t bytes) const
    {
        return {bestRate(bytes, [&] { m_queue.enqueueWriteBuffer(m_buffer, CL_TRUE, 0, bytes, host); }),
                bestRate(bytes, [&] { m_queue.enqueueReadBuffer(m_buffer, CL_TRUE, 0, bytes, host); })};
    }

    cl::Device m_device;
    cl::Context m_context;
    cl::CommandQueue m_queue;
    cl::Program m_program;
    size_t m_bytes;
    cl::Buffer m_buffer;
};

} // namespace gapline
