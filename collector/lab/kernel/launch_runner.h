#pragma once

#include "collector/wire/helper_messages.h"

namespace gapline {

struct GroupRequest {
    enum class Checks : uint8_t { AllInputs, LastTimedLaunch, Nothing };

    WorkSize group;
    int64_t budgetNs = 0; ///< For repeating the launch.
    Checks checks = Checks::AllInputs;
};

/// What runs a captured launch for the tuner.
class LaunchRunner {
public:
    LaunchRunner() = default;
    LaunchRunner(const LaunchRunner&) = delete;
    LaunchRunner& operator=(const LaunchRunner&) = delete;
    virtual ~LaunchRunner() = default;

    virtual const ReplayedKernel& kernel() const = 0;

    /// Times the launch after a warm-up, and checks its output. Throws HelperError, whose text is a clause, if a launch
    /// fails, crashes or outlasts `patienceNs`.
    virtual GroupTrial run(const GroupRequest& request, int64_t patienceNs) = 0;

    /// A launch with a wrong output may have written anywhere. If there has been one, the next starts afresh.
    virtual void dropIfTainted() = 0;

    /// The processor time of the process that runs the launches now.
    virtual int64_t liveCpuNs() const = 0;
};

} // namespace gapline
