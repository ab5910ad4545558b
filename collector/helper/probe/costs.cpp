#include "collector/helper/probe/probe.h"

#include "collector/helper/probe/wait_meter.h"
#include "model/base/statistics.h"

namespace gapline::helper {
namespace {

constexpr int kRounds = 5;
constexpr int kCommands = 40;
/// Longer than an enqueue takes, so that in a stream of these the device never waits for the host.
constexpr int64_t kLongKernelNs = 60'000;

constexpr const char* kSpinSource = R"(
kernel void spin(global uint* out, int steps)
{
    uint x = out[0];
    for (int i = 0; i < steps; ++i)
        x = x * 1664525u + (x >> 7);
    out[0] = x;
}
)";

enum class Profiling : uint8_t {
    Off,
    OfQueue, ///< The command has no event. ROCm, rusticl and clvk profile it all the same.
    Timed,
};

struct RoundTrip {
    int64_t enqueueNs = 0;
    int64_t wholeNs = 0; ///< From the enqueue until a wait for its command has returned.
};

struct Stream {
    int64_t periodNs = 0; ///< From one kernel to the next.
    int64_t runNs = 0;    ///< What the driver says that each runs for, if they are timed.
};

class CostsBench {
public:
    explicit CostsBench(const Device& device)
        : m_device(device.opened(0)),
          m_profiledQueue(CREATED(clCreateCommandQueue, m_device.context, device.id, CL_QUEUE_PROFILING_ENABLE)),
          m_buffer(CREATED(clCreateBuffer, m_device.context, CL_MEM_READ_WRITE, sizeof m_word, nullptr))
    {
        cl_program program = m_device.createProgram(kSpinSource);
        m_device.build(program, "");
        m_kernel = CREATED(clCreateKernel, program, "spin");
        CHECKED(clSetKernelArg, m_kernel, 0, sizeof(cl_mem), &m_buffer);
        setSteps(0);
        for (const Profiling profiling : {Profiling::Off, Profiling::Timed}) {
            roundTrip(profiling, true);
            roundTrip(profiling, false);
        }
    }

    /// The medians of many.
    RoundTrip roundTrip(Profiling profiling, bool isTransfer) const
    {
        std::vector<int64_t> enqueuesNs;
        std::vector<int64_t> tripsNs;
        for (int i = 0; i < kCommands; ++i) {
            Event event;
            const int64_t startNs = wire::nowNs();
            enqueue(profiling, isTransfer, event);
            enqueuesNs.push_back(wire::nowNs() - startNs);
            CHECKED(clFinish, queueFor(profiling));
            tripsNs.push_back(wire::nowNs() - startNs);
        }
        return {median(enqueuesNs), median(tripsNs)};
    }

    Stream stream(Profiling profiling) const
    {
        // The difference of two lengths leaves out the first launch and the last wake.
        constexpr size_t kShortCount = 4;
        std::vector<int64_t> runsNs;
        const int64_t shortNs = timeKernels(profiling, kShortCount, runsNs);
        const int64_t longNs = timeKernels(profiling, kShortCount + kCommands, runsNs);
        return {(longNs - shortNs) / kCommands, median(runsNs)};
    }

    /// Makes the kernel run for about kLongKernelNs.
    void lengthenKernel() const
    {
        constexpr int64_t kTrialSteps = 10'000;
        setSteps(kTrialSteps);
        const int64_t trialNs = stream(Profiling::Timed).runNs;
        setSteps(std::clamp<int64_t>(scaled(kTrialSteps, ratio(kLongKernelNs, trialNs)), 100, 1'000'000));
    }

private:
    void setSteps(int64_t steps) const
    {
        const auto value = static_cast<cl_int>(steps);
        CHECKED(clSetKernelArg, m_kernel, 1, sizeof value, &value);
    }

    cl_command_queue queueFor(Profiling profiling) const
    {
        return profiling == Profiling::Off ? m_device.queue : m_profiledQueue;
    }

    void enqueue(Profiling profiling, bool isTransfer, Event& event) const
    {
        constexpr size_t kItems = 1;
        cl_command_queue queue = queueFor(profiling);
        cl_event* wanted = profiling == Profiling::Timed ? &event.handle : nullptr;
        if (isTransfer)
            CHECKED(clEnqueueWriteBuffer, queue, m_buffer, CL_FALSE, 0, sizeof m_word, &m_word, 0, nullptr, wanted);
        else
            CHECKED(clEnqueueNDRangeKernel, queue, m_kernel, 1, nullptr, &kItems, nullptr, 0, nullptr, wanted);
    }

    /// Returns the time for all of them. If they are timed, it appends the time of each.
    int64_t timeKernels(Profiling profiling, size_t count, std::vector<int64_t>& runsNs) const
    {
        std::vector<Event> events(count);
        const int64_t startNs = wire::nowNs();
        for (Event& event : events)
            enqueue(profiling, false, event);
        CHECKED(clFinish, queueFor(profiling));
        const int64_t allNs = wire::nowNs() - startNs;
        if (profiling != Profiling::Timed)
            return allNs;
        for (const Event& event : events) {
            const std::optional<int64_t> runNs = event.runNs();
            if (!runNs)
                throw Error("the driver does not time commands");
            runsNs.push_back(*runNs);
        }
        return allNs;
    }

    cl_uint m_word = 1;
    Device m_device;
    cl_command_queue m_profiledQueue;
    cl_mem m_buffer;
    cl_kernel m_kernel = nullptr;
};

/// What one kind of profiling adds to a command in each round. By whether it is a transfer, where that matters.
struct AddedTimes {
    Profiling profiling;
    std::array<std::vector<int64_t>, 2> enqueuesNs{};
    std::array<std::vector<int64_t>, 2> tripsNs{};
    std::vector<int64_t> streamsNs{};

    AddedCost usual(bool isTransfer) const
    {
        const auto cost = [](const std::vector<int64_t>& samplesNs) { return std::max<int64_t>(0, median(samplesNs)); };
        return {cost(enqueuesNs[isTransfer]), cost(tripsNs[isTransfer]), cost(streamsNs)};
    }
};

} // namespace

Measured<DriverCosts> measureCosts(const Device& device)
{
    const CostsBench bench(device);
    const WaitMeter meter;
    std::vector<int64_t> bareTripsNs;
    AddedTimes timed{Profiling::Timed};
    AddedTimes ofQueue{Profiling::OfQueue};
    for (int round = 0; round < kRounds; ++round) {
        for (const bool isTransfer : {false, true}) {
            const RoundTrip bare = bench.roundTrip(Profiling::Off, isTransfer);
            bareTripsNs.push_back(bare.wholeNs);
            for (AddedTimes* added : {&timed, &ofQueue}) {
                const RoundTrip profiled = bench.roundTrip(added->profiling, isTransfer);
                added->enqueuesNs[isTransfer].push_back(profiled.enqueueNs - bare.enqueueNs);
                added->tripsNs[isTransfer].push_back(profiled.wholeNs - bare.wholeNs);
            }
        }
    }

    bench.lengthenKernel();
    std::vector<int64_t> gapsNs;
    for (int round = 0; round < kRounds; ++round) {
        const int64_t barePeriodNs = bench.stream(Profiling::Off).periodNs;
        const Stream profiled = bench.stream(Profiling::Timed);
        timed.streamsNs.push_back(profiled.periodNs - barePeriodNs);
        ofQueue.streamsNs.push_back(bench.stream(Profiling::OfQueue).periodNs - barePeriodNs);
        gapsNs.push_back(barePeriodNs - profiled.runNs);
    }
    const DriverCosts costs{.latencyNs = median(bareTripsNs) + std::abs(median(gapsNs)),
                            .bareGapNs = median(gapsNs),
                            .timed = {timed.usual(false), timed.usual(true)},
                            .ofQueue = {ofQueue.usual(false), ofQueue.usual(true)}};
    return {costs, meter.read()};
}

void exercise(const Device& device)
{
    const CostsBench warmedUp(device);
}

} // namespace gapline::helper
