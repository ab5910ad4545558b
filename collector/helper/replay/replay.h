#pragma once

#include "collector/helper/replay/arguments.h"
#include "collector/helper/replay/counters.h"

#include <map>

namespace gapline::helper {

/// A captured launch that is built and ready to run on the device most like the program's. All of it throws Error.
class Replay {
public:
    /// Make it before the driver is first called, so that the counters see the driver's threads.
    explicit Replay(ReplaySetup setup);

    ReplayedKernel describe() const;
    ReplayResult run(const ReplayRequest& request);

private:
    struct BuiltVariant {
        cl_kernel kernel = nullptr;
        cl_mem extra = nullptr;
    };

    const BuiltVariant& build(const KernelVariant& variant);
    void choose(const std::optional<KernelVariant>& variant);
    void readExtra(const KernelVariant& variant, ReplayResult& result);
    std::vector<int64_t> timeLaunches(const ReplayRequest& request, int64_t firstNs) const;
    void enqueue(cl_event* event) const;
    int64_t launch() const;
    int64_t launchStream(int64_t count) const;
    void readCounters(int64_t loopNs, ReplayResult& result) const;

    ReplaySetup m_setup;
    CpuCounters m_cpuCounters;
    Device m_device;
    cl_kernel m_kernel;
    Arguments m_arguments;
    std::map<std::string, BuiltVariant> m_variants;
    // Of the present request.
    cl_kernel m_chosen = nullptr;
    WorkSize m_origin;
    WorkSize m_global;
    WorkSize m_group;
};

} // namespace gapline::helper
