#pragma once

#include "collector/launch/helper.h"

namespace gapline {

/// What runs a captured launch for the tuner.
class LaunchRunner {
public:
    LaunchRunner() = default;
    LaunchRunner(const LaunchRunner&) = delete;
    LaunchRunner& operator=(const LaunchRunner&) = delete;
    virtual ~LaunchRunner() = default;

    virtual const ReplayedKernel& kernel() const = 0;

    /// Throws HelperError, whose text is a clause, if the launch fails, crashes or outlasts `patienceNs`.
    virtual ReplayResult run(const ReplayRequest& request, int64_t patienceNs) = 0;

    /// A launch with a wrong output may have written anywhere. If there has been one, the next starts afresh.
    virtual void dropIfTainted() = 0;
};

/// Replays a capture in a helper, and starts another when a launch has crashed or hung that one.
class Replayer : public LaunchRunner {
public:
    /// Builds the kernel. Throws Error if that fails, and Cancelled.
    Replayer(ReplaySetup setup, Environment environment, int64_t buildPatienceNs, std::stop_token stop);

    const ReplayedKernel& kernel() const override { return m_kernel; }
    ReplayResult run(const ReplayRequest& request, int64_t patienceNs) override;
    void dropIfTainted() override;

private:
    ReplayedKernel start(const Environment& environment);

    ReplaySetup m_setup;
    Environment m_environment;
    int64_t m_buildPatienceNs;
    std::stop_token m_stop;
    ReplayedKernel m_kernel;
    std::optional<Helper> m_helper;
    bool m_isTainted = false;
};

} // namespace gapline
