#include "collector/launch/machine_load.h"

#include "collector/wire/file_descriptor.h"
#include "model/base/strings.h"

#include <algorithm>
#include <sched.h>
#include <sstream>
#include <sys/resource.h>

namespace gapline {
namespace {

/// The counters advance in steps of 10 ms on each core, so a share of less time would be mostly rounding.
constexpr double kLeastCoreSeconds = 0.3;

double cpuSecondsOf(int who)
{
    rusage usage{};
    getrusage(who, &usage);
    const auto secondsOf = [](const timeval& time) {
        return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
    };
    return secondsOf(usage.ru_utime) + secondsOf(usage.ru_stime);
}

} // namespace

LoadMeter::LoadMeter(LiveChildrenNs liveChildrenNs) : m_liveChildrenNs(std::move(liveChildrenNs)), m_start(read()) {}

LoadMeter::Reading LoadMeter::read() const
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return {};
    Reading reading{.ownSeconds = cpuSecondsOf(RUSAGE_SELF) + cpuSecondsOf(RUSAGE_CHILDREN)};
    if (m_liveChildrenNs)
        reading.ownSeconds += static_cast<double>(m_liveChildrenNs()) / 1e9;
    const auto ticksPerSecond = static_cast<double>(sysconf(_SC_CLK_TCK));
    std::istringstream lines(contentOf("/proc/stat"));
    for (std::string line; std::getline(lines, line) && line.starts_with("cpu");) {
        std::istringstream fields(line);
        std::string name;
        // In the order of proc(5). Stolen time is what other virtual machines took.
        struct {
            double user, nice, system, idle, waiting, interrupts, softInterrupts, stolen;
        } ticks{};
        fields >> name >> ticks.user >> ticks.nice >> ticks.system >> ticks.idle >> ticks.waiting;
        fields >> ticks.interrupts >> ticks.softInterrupts >> ticks.stolen;
        const std::optional<size_t> core = parseInteger<size_t>(after(name, "cpu"));
        if (!core || !CPU_ISSET(*core, &allowed))
            continue;
        const double busy = ticks.user + ticks.nice + ticks.system + ticks.stolen;
        const double rest = ticks.idle + ticks.waiting + ticks.interrupts + ticks.softInterrupts;
        reading.busySeconds += busy / ticksPerSecond;
        reading.allSeconds += (busy + rest) / ticksPerSecond;
    }
    return reading;
}

std::optional<double> LoadMeter::otherShare() const
{
    const Reading now = read();
    const double allSeconds = now.allSeconds - m_start.allSeconds;
    if (allSeconds < kLeastCoreSeconds)
        return std::nullopt;
    const double otherSeconds = (now.busySeconds - m_start.busySeconds) - (now.ownSeconds - m_start.ownSeconds);
    return std::clamp(otherSeconds / allSeconds, 0.0, 1.0);
}

} // namespace gapline
