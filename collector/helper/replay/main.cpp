// gapline-replay: runs a captured launch for `gapline tune`, which talks to it through a socket on stdin.

#include "collector/helper/replay/arguments.h"
#include "collector/helper/replay/build.h"
#include "collector/helper/replay/counters.h"
#include "collector/wire/clock.h"
#include "model/base/statistics.h"

#include <csignal>
#include <sys/prctl.h>
#include <sys/resource.h>

using namespace gapline;
using namespace gapline::replay;

namespace {

constexpr size_t kMostRuns = 50;

CapturedProgram codeFor(const CapturedLaunch& launch, const ReplaySetup& setup)
{
    const CapturedProgram& code = launch.program;
    return setup.source.empty()
               ? code
               : CapturedProgram{.source = setup.source, .options = code.options, .folder = code.folder};
}

class Replay {
public:
    explicit Replay(const ReplaySetup& setup)
        : m_tolerance(setup.tolerance), m_file(setup.capture), m_launch(m_file.launch()),
          m_device(openDeviceFor(m_launch)), m_kernel(buildKernel(m_device, codeFor(m_launch, setup), m_launch.kernel)),
          m_arguments(m_device, m_file, m_kernel, codeFor(m_launch, setup))
    {
    }

    ReplayedKernel describe() const { return describeKernel(m_device, m_kernel, m_launch.global.size()); }

    ReplayResult serve(const ReplayRequest& request)
    {
        m_group = request.group;
        m_arguments.sizeFor(m_group);
        m_arguments.restore(true);
        // The first run may compile, so it counts only if it is too long to repeat.
        const int64_t firstNs = launch();
        Comparison output = m_arguments.compareOutput(m_tolerance);
        ReplayResult result;
        const int64_t untilNs = wire::nowNs() + request.budgetNs / (request.readsCounters ? 10 : 1);
        const size_t leastRuns = firstNs < request.budgetNs ? 3 : 1;
        if (firstNs > 1'000'000'000)
            result.runsNs.push_back(firstNs);
        while (result.runsNs.size() < leastRuns || (result.runsNs.size() < kMostRuns && wire::nowNs() < untilNs)) {
            m_arguments.restore(output.match == Match::Differs);
            result.runsNs.push_back(launch());
        }
        // A race may show in one run and not in another.
        if (const Comparison last = m_arguments.compareOutput(m_tolerance); last.match > output.match)
            output = last;
        result.match = output.match;
        result.difference = output.difference;
        if (request.readsCounters)
            readCounters(request.budgetNs, result);
        return result;
    }

private:
    void enqueue(cl_event* event) const
    {
        const auto sizes = [](const WorkSize& size) { return size.empty() ? nullptr : size.data(); };
        CHECKED(clEnqueueNDRangeKernel, m_device.queue, m_kernel, m_launch.global.size(), sizes(m_launch.origin),
                sizes(m_launch.global), sizes(m_group), 0, nullptr, event);
    }

    /// Waits for it, and returns its time: by the device's clock, or by the host's if the driver gives none.
    int64_t launch() const
    {
        cl_event event = nullptr;
        const int64_t startNs = wire::nowNs();
        enqueue(&event);
        CHECKED(clWaitForEvents, 1, &event);
        const int64_t hostNs = wire::nowNs() - startNs;
        const auto stamp = [&](cl_profiling_info name) {
            return infoOf<int64_t>(clGetEventProfilingInfo, event, name);
        };
        const int64_t deviceNs = stamp(CL_PROFILING_COMMAND_END) - stamp(CL_PROFILING_COMMAND_START);
        clReleaseEvent(event);
        return deviceNs > 1 ? deviceNs : hostNs;
    }

    /// Counters would count the restoring of inputs too. So unless that is brief, the kernel runs on its own output,
    /// and the counters stand only if it keeps its speed.
    void readCounters(int64_t loopNs, ReplayResult& result) const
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

        const double change = ratio(quantile(runsNs, 0.1), quantile(result.runsNs, 0.1));
        if (!restores && !runsNs.empty() && (change < 0.5 || change > 2)) {
            result.counters.clear();
            result.countersNote = "They need a loop, and in a loop on its own output the kernel has another speed.";
        }
    }

    double m_tolerance;
    CpuCounters m_cpuCounters;
    CaptureFile m_file;
    const CapturedLaunch& m_launch;
    Device m_device;
    cl_kernel m_kernel;
    Arguments m_arguments;
    WorkSize m_group;
};

} // namespace

int main()
{
    // A kernel that hangs must not outlive the tuner, and one that crashes must not leave the user's data in a core.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const rlimit none{};
    setrlimit(RLIMIT_CORE, &none);

    const auto always = [] { return true; };
    const auto setup = receiveMessage<ReplaySetup>(STDIN_FILENO, always);
    std::optional<Replay> replay;
    try {
        sendMessage(STDIN_FILENO, replay.emplace(setup.value()).describe());
    } catch (const std::exception& error) {
        sendMessage(STDIN_FILENO, ReplayedKernel{.failure = causeOf(error)});
        return 1;
    }
    while (const auto request = receiveMessage<ReplayRequest>(STDIN_FILENO, always)) {
        try {
            sendMessage(STDIN_FILENO, replay->serve(*request));
        } catch (const std::exception& error) {
            sendMessage(STDIN_FILENO, ReplayResult{.failure = std::string("failed: ") + causeOf(error)});
        }
    }
}
