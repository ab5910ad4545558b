#include "collector/helper/replay/replay.h"

#include "collector/helper/replay/build.h"
#include "collector/wire/clock.h"
#include "model/base/statistics.h"

namespace gapline::helper {
namespace {

constexpr size_t kMostRuns = 50;
/// A first run may compile, so it counts only if it is too long to repeat.
constexpr int64_t kLongRunNs = 1'000'000'000;

const size_t* sidesOf(const WorkSize& size)
{
    return size.empty() ? nullptr : size.data();
}

void fillWithZeros(const Device& device, cl_mem buffer, uint64_t bytes)
{
    constexpr char kZero = 0;
    CHECKED(clEnqueueFillBuffer, device.queue, buffer, &kZero, sizeof kZero, 0, bytes, 0, nullptr, nullptr);
}

} // namespace

Replay::Replay(ReplaySetup setup)
    : m_setup(std::move(setup)), m_device(openDeviceFor(m_setup.launch)),
      m_kernel(buildKernel(m_device, m_setup.launch.program, m_setup.launch.kernel)),
      m_arguments(m_device, m_setup.launch, m_kernel)
{
}

ReplayedKernel Replay::describe() const
{
    return describeKernel(m_device, m_kernel, m_setup.launch.global.size());
}

const Replay::BuiltVariant& Replay::build(const KernelVariant& variant)
{
    const std::string key = archive::pack(variant);
    if (const auto known = m_variants.find(key); known != m_variants.end())
        return known->second;
    const CapturedLaunch& launch = m_setup.launch;
    BuiltVariant built{buildKernel(m_device, {.source = variant.source, .options = variant.options}, launch.kernel)};
    if (variant.extraBytes > 0) {
        built.extra = CREATED(clCreateBuffer, m_device.context, CL_MEM_READ_WRITE, variant.extraBytes, nullptr);
        fillWithZeros(m_device, built.extra, variant.extraBytes);
        const auto index = static_cast<cl_uint>(variant.usesArguments ? launch.arguments.size() : 0);
        CHECKED(clSetKernelArg, built.kernel, index, sizeof(cl_mem), &built.extra);
    }
    return m_variants[key] = built;
}

void Replay::choose(const std::optional<KernelVariant>& variant)
{
    const bool usesArguments = !variant || variant->usesArguments;
    m_chosen = variant ? build(*variant).kernel : m_kernel;
    m_global = variant ? variant->global : m_setup.launch.global;
    m_origin = usesArguments ? m_setup.launch.origin : WorkSize();
    m_arguments.bind(usesArguments ? m_chosen : m_kernel);
    if (variant && variant->returnedBytes > 0)
        fillWithZeros(m_device, build(*variant).extra, variant->extraBytes);
}

void Replay::readExtra(const KernelVariant& variant, ReplayResult& result)
{
    std::string bytes(variant.extraBytes, '\0');
    CHECKED(clEnqueueReadBuffer, m_device.queue, build(variant).extra, CL_TRUE, 0, bytes.size(), bytes.data(), 0,
            nullptr, nullptr);
    result.returned = bytes.substr(0, variant.returnedBytes);
    uint64_t at = variant.returnedBytes;
    for (const uint64_t size : variant.markBytes) {
        const std::string_view marks = std::string_view(bytes).substr(at, size);
        result.markCounts.push_back(marks.size() - static_cast<uint64_t>(std::ranges::count(marks, '\0')));
        at += size;
    }
}

ReplayResult Replay::run(const ReplayRequest& request)
{
    choose(request.variant);
    m_group = request.group;
    m_arguments.sizeFor(m_group);
    m_arguments.load(request.input);
    const int64_t firstNs = launch();
    ReplayResult result{.runsNs = {firstNs}};
    if (request.budgetNs > 0)
        result.runsNs = timeLaunches(request, firstNs);
    if (request.variant && request.variant->returnedBytes > 0)
        readExtra(*request.variant, result);
    m_arguments.save(request.output);
    if (!request.output.empty())
        result.hasWarned =
            hasWarning(m_device.logOf(infoFrom<cl_program>(clGetKernelInfo, m_chosen, CL_KERNEL_PROGRAM)));
    result.overrunBlocks = m_arguments.overrunBlocks();
    if (request.readsCounters)
        readCounters(request.budgetNs, result);
    return result;
}

std::vector<int64_t> Replay::timeLaunches(const ReplayRequest& request, int64_t firstNs) const
{
    std::vector<int64_t> runsNs;
    const int64_t untilNs = wire::nowNs() + request.budgetNs / (request.readsCounters ? 10 : 1);
    const size_t leastRuns = firstNs < request.budgetNs ? 3 : 1;
    if (firstNs > kLongRunNs)
        return {firstNs};
    while (runsNs.size() < leastRuns || (runsNs.size() < kMostRuns && wire::nowNs() < untilNs)) {
        m_arguments.restore(request.restoresAll);
        runsNs.push_back(request.streamLaunches > 1 ? launchStream(request.streamLaunches) : launch());
    }
    return runsNs;
}

int64_t Replay::launchStream(int64_t count) const
{
    const int64_t startNs = wire::nowNs();
    for (int64_t i = 0; i < count; ++i)
        enqueue(nullptr);
    CHECKED(clFinish, m_device.queue);
    return (wire::nowNs() - startNs) / count;
}

void Replay::enqueue(cl_event* event) const
{
    CHECKED(clEnqueueNDRangeKernel, m_device.queue, m_chosen, m_global.size(), sidesOf(m_origin), sidesOf(m_global),
            sidesOf(m_group), 0, nullptr, event);
}

/// Waits for it, and returns its time: by the device's clock, or by the host's if the driver gives none.
int64_t Replay::launch() const
{
    Event event;
    const int64_t startNs = wire::nowNs();
    enqueue(&event.handle);
    CHECKED(clWaitForEvents, 1, &event.handle);
    const int64_t hostNs = wire::nowNs() - startNs;
    const int64_t deviceNs = event.runNs().value_or(0);
    return deviceNs > 1 ? deviceNs : hostNs;
}

/// Counters would count the restoring of inputs too. So unless that is brief, the kernel runs on its own output, and
/// the counters stand only if it keeps its speed.
void Replay::readCounters(int64_t loopNs, ReplayResult& result) const
{
    const int64_t usualNs = median(result.runsNs);
    const int64_t beforeNs = wire::nowNs();
    m_arguments.restore(false);
    const bool restores = wire::nowNs() - beforeNs < usualNs / 20;
    const int64_t batch = restores ? 1 : std::clamp<int64_t>(5'000'000 / usualNs, 1, 500);
    std::vector<int64_t> runsNs;
    const Loop loop = [&] {
        LoopTime time;
        runsNs.clear();
        for (const int64_t startNs = wire::nowNs(); time.wallNs < loopNs; time.wallNs = wire::nowNs() - startNs) {
            if (restores)
                m_arguments.restore(false);
            for (int64_t i = 1; i < batch; ++i)
                enqueue(nullptr);
            runsNs.push_back(launch());
            time.launches += batch;
        }
        time.kernelNs = time.launches * median(runsNs);
        return time;
    };
    if (m_device.isCpu())
        m_cpuCounters.read(loop, result);
    else if (m_device.has("cl_nv_device_attribute_query"))
        readNvidiaCounters(m_device, loop, result);
    else
        result.countersNote = "Gapline reads counters only on NVIDIA's GPUs and on CPUs.";

    if (restores || runsNs.empty())
        return;
    const double change = ratio(quantile(runsNs, 0.1), quantile(result.runsNs, 0.1));
    if (change < 0.5 || change > 2) {
        result.counters.clear();
        result.countersNote =
            "They need many launches in a row, and the kernel changes speed when it runs on its own output.";
    }
}

} // namespace gapline::helper
