// The calls of one step of md.py, from stacks as deep as OpenMM's, for md_calls.py to run on the null driver: 22
// launches with 102 arguments on two queues, two markers and two barriers, most between a retain and a release of the
// queue.
#include "collector/inject/core/opencl.h"
#include "collector/wire/clock.h"

#include <array>
#include <utility>

namespace {

constexpr std::array kArgumentCounts{12, 2, 2, 2, 2, 10, 2, 2, 2, 13, 11, 5, 0, 4, 6, 6, 6, 5, 2, 2, 0, 6};
constexpr size_t kFirstOnSecondQueue = 1;
constexpr size_t kFirstBackOnMainQueue = 10;
constexpr size_t kFirstAfterJoin = 12;
/// OpenMM's frames between the interpreter's and a call.
constexpr int kDepth = 10;

struct Simulation {
    std::array<cl_command_queue, 2> queues{};
    std::array<cl_kernel, kArgumentCounts.size()> kernels{};
    std::array<cl_mem, 60> buffers{};
    cl_event marker = nullptr;
    cl_int step = 0;
};

class Held {
public:
    explicit Held(cl_command_queue queue) : m_queue(queue) { clRetainCommandQueue(queue); }
    Held(const Held&) = delete;
    Held& operator=(const Held&) = delete;
    ~Held() { clReleaseCommandQueue(m_queue); }

private:
    cl_command_queue m_queue;
};

[[gnu::noinline]] void mark(Simulation& simulation, size_t queue)
{
    const Held held(simulation.queues[queue]);
    cl_event earlier = simulation.marker;
    clEnqueueMarkerWithWaitList(simulation.queues[queue], 0, nullptr, &simulation.marker);
    if (earlier)
        clReleaseEvent(earlier);
}

[[gnu::noinline]] void awaitMarker(Simulation& simulation, size_t queue)
{
    const Held held(simulation.queues[queue]);
    clEnqueueBarrierWithWaitList(simulation.queues[queue], 1, &simulation.marker, nullptr);
}

[[gnu::noinline]] void launch(Simulation& simulation, size_t index)
{
    cl_kernel kernel = simulation.kernels[index];
    for (int i = 0; i < kArgumentCounts[index]; ++i) {
        const cl_mem* buffer = &simulation.buffers[(7 * index + i) % simulation.buffers.size()];
        if (i % 4 == 3)
            clSetKernelArg(kernel, i, sizeof simulation.step, &simulation.step);
        else
            clSetKernelArg(kernel, i, sizeof(cl_mem), buffer);
    }
    cl_command_queue queue = simulation.queues[index >= kFirstOnSecondQueue && index < kFirstBackOnMainQueue];
    const Held held(queue);
    const size_t size = 4096;
    const size_t group = 64;
    clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &size, &group, 0, nullptr, nullptr);
}

/// Each launch has a site of its own, at one of three depths.
template <size_t Index, int Depth>
[[gnu::noinline]] void launchFrom(Simulation& simulation)
{
    [[maybe_unused]] volatile std::array<char, 100> locals{};
    if constexpr (Depth == 0)
        launch(simulation, Index);
    else
        launchFrom<Index, Depth - 1>(simulation);
    asm volatile(""); // No tail call.
}

template <size_t Index>
void takeTurn(Simulation& simulation)
{
    if (Index == kFirstOnSecondQueue) {
        mark(simulation, 0);
        awaitMarker(simulation, 1);
    }
    if (Index == kFirstBackOnMainQueue)
        mark(simulation, 1);
    if (Index == kFirstAfterJoin)
        awaitMarker(simulation, 0);
    launchFrom<Index, kDepth - Index % 3>(simulation);
}

template <size_t... Index>
void takeStep(Simulation& simulation, std::index_sequence<Index...> /*launches*/)
{
    ++simulation.step;
    (takeTurn<Index>(simulation), ...);
}

Simulation createSimulation()
{
    Simulation simulation;
    cl_context context = clCreateContext(nullptr, 0, nullptr, nullptr, nullptr, nullptr);
    for (cl_command_queue& queue : simulation.queues)
        queue = clCreateCommandQueue(context, nullptr, 0, nullptr);
    for (cl_mem& buffer : simulation.buffers)
        buffer = clCreateBuffer(context, 0, 4096, nullptr, nullptr);
    std::array<char, 2> name{'a'};
    for (cl_kernel& kernel : simulation.kernels) {
        kernel = clCreateKernel(nullptr, name.data(), nullptr);
        ++name[0];
    }
    return simulation;
}

} // namespace

/// Returns the nanoseconds that they took.
GAPLINE_EXPORT int64_t takeSteps(int count)
{
    static Simulation simulation = createSimulation();
    const int64_t startNs = gapline::wire::nowNs();
    for (int i = 0; i < count; ++i)
        takeStep(simulation, std::make_index_sequence<kArgumentCounts.size()>());
    return gapline::wire::nowNs() - startNs;
}
