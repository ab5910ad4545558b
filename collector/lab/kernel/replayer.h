#pragma once

#include "collector/lab/kernel/replay_messages.h"
#include "collector/launch/environment.h"
#include "collector/wire/file_descriptor.h"
#include "model/base/job.h"

namespace gapline {

/// Replays a capture in a process of its own, and starts another when a launch has crashed or hung that one.
class Replayer {
public:
    /// Builds the kernel. Throws Error if that fails, and Cancelled.
    Replayer(ReplaySetup setup, Environment environment, int64_t buildPatienceNs, const Job& job);
    Replayer(const Replayer&) = delete;
    Replayer& operator=(const Replayer&) = delete;
    ~Replayer() { end(); }

    const ReplayedKernel& kernel() const { return m_kernel; }

    /// A crash, or no reply within `patienceNs`, is the result's failure.
    ReplayResult run(const ReplayRequest& request, int64_t patienceNs);

    /// A launch with a wrong output may have written anywhere. If there has been one, the next gets a new process.
    void dropIfTainted();

private:
    void start();
    int end();
    template <class Reply, class Request>
    Reply ask(const Request& request, int64_t patienceNs);

    ReplaySetup m_setup;
    Environment m_environment;
    int64_t m_buildPatienceNs;
    const Job& m_job;
    ReplayedKernel m_kernel;
    FileDescriptor m_socket;
    pid_t m_pid = 0;
    bool m_isTainted = false;
    bool m_hasTimedOut = false;
};

} // namespace gapline
