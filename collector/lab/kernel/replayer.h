#pragma once

#include "collector/launch/helper.h"

namespace gapline {

/// The driver does not make a kernel of a source.
class BuildFailure : public Error {
public:
    BuildFailure(const ReplaySetup& setup, std::string reason)
        : Error("cannot replay {}: {}", setup.capture, reason), source(setup.launch.program.source),
          log(std::move(reason))
    {
    }

    std::string source;
    std::string log;
};

/// Replays a capture in a helper, and starts another when a launch has crashed or hung that one.
class Replayer {
public:
    /// Builds the kernel. Throws BuildFailure, and Cancelled.
    Replayer(ReplaySetup setup, Environment environment, int64_t buildPatienceNs, std::stop_token stop);

    const ReplayedKernel& kernel() const { return m_kernel; }
    /// Throws HelperError, whose text is a clause, if the launch fails, crashes or outlasts `patienceNs`.
    ReplayResult run(const ReplayRequest& request, int64_t patienceNs);

    /// A launch with a wrong output may have written anywhere, so a later crash may be its fault.
    void taint() { m_isTainted = true; }
    /// The next launch runs in a new process.
    void drop() { m_helper.reset(); }
    void dropIfTainted();

    int64_t liveCpuNs() const { return m_helper ? m_helper->cpuNs() : 0; }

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
