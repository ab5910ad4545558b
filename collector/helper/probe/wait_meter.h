#pragma once

#include "collector/wire/clock.h"
#include "collector/wire/helper_messages.h"
#include "model/base/strings.h"

#include <cmath>
#include <filesystem>
#include <fstream>
#include <sched.h>
#include <sstream>
#include <sys/resource.h>
#include <unistd.h>

namespace gapline {

/// Tells how long this process has waited for cores that other processes held, since it was made.
///
/// A driver's threads also wait for each other, most of all on one core. That is part of what is measured. So a wait
/// counts only as far as other processes used the same cores.
class WaitMeter {
public:
    CoreWaits read() const
    {
        const Counters now;
        const int64_t ranNs = now.ranNs - m_start.ranNs;
        const int64_t waitedNs = now.waitedNs - m_start.waitedNs;
        const int64_t idleNs = (now.idleTicks - m_start.idleTicks) * tickNs();
        const int64_t othersNs = now.coreCount * (now.wallNs - m_start.wallNs) - idleNs - ranNs;
        // Each core's idle time is rounded to a tick, and those errors add up as independent ones.
        const auto roundingNs = static_cast<int64_t>(std::sqrt(now.coreCount) * static_cast<double>(tickNs()));
        return {std::max<int64_t>(std::min(waitedNs, othersNs - roundingNs), 0), ranNs};
    }

private:
    static int64_t tickNs() { return 1'000'000'000 / sysconf(_SC_CLK_TCK); }

    struct Counters {
        Counters()
        {
            addWaits();
            addIdleTime();
            addRunTime(RUSAGE_SELF);
            addRunTime(RUSAGE_CHILDREN);
            wallNs = wire::nowNs();
        }

        void addWaits()
        {
            std::error_code missing;
            for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task", missing)) {
                int64_t onCoreNs = 0;
                int64_t inQueueNs = 0;
                std::ifstream(thread.path() / "schedstat") >> onCoreNs >> inQueueNs;
                waitedNs += inQueueNs;
            }
        }

        void addIdleTime()
        {
            cpu_set_t allowed{};
            sched_getaffinity(0, sizeof allowed, &allowed);
            std::ifstream statistics("/proc/stat");
            for (std::string line; std::getline(statistics, line);) {
                const std::optional<size_t> core = parseInteger<size_t>(between(line, "cpu", " "));
                if (!core || !CPU_ISSET(*core, &allowed))
                    continue;
                std::string skipped;
                int64_t idle = 0;
                int64_t idleForDisk = 0;
                std::istringstream(line) >> skipped >> skipped >> skipped >> skipped >> idle >> idleForDisk;
                idleTicks += idle + idleForDisk;
                ++coreCount;
            }
        }

        void addRunTime(int whose)
        {
            rusage usage{};
            getrusage(whose, &usage);
            for (const timeval& time : {usage.ru_utime, usage.ru_stime})
                ranNs += time.tv_sec * 1'000'000'000 + time.tv_usec * 1000;
        }

        int64_t wallNs = 0;
        int64_t ranNs = 0;
        int64_t waitedNs = 0;
        int64_t idleTicks = 0;
        int64_t coreCount = 0;
    };

    Counters m_start;
};

} // namespace gapline
