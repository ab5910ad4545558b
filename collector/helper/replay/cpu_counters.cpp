#include "collector/helper/replay/counters.h"

#include "model/base/statistics.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>

namespace gapline::helper {
namespace {

struct PerfEvent {
    uint32_t type;
    uint64_t config;
    const char* name;
};

constexpr std::array<PerfEvent, 5> kPerfEvents{{
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, "busy_cores"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, "cycles"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, "instructions"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, "cache_misses"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, "branch_misses"},
}};

struct PerfReading {
    int64_t count = 0;
    int64_t enabledNs = 0;
    int64_t runningNs = 0; ///< Less, where events take turns on the processor's counters.
};

std::vector<PerfReading> readingsOf(const std::vector<FileDescriptor>& events)
{
    std::vector<PerfReading> readings(events.size());
    for (size_t i = 0; i < events.size(); ++i) {
        if (read(events[i].get(), &readings[i], sizeof(PerfReading)) != sizeof(PerfReading))
            readings[i] = {};
    }
    return readings;
}

} // namespace

CpuCounters::CpuCounters()
{
    for (const PerfEvent& event : kPerfEvents) {
        perf_event_attr wanted{.type = event.type, .size = sizeof wanted, .config = event.config};
        wanted.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
        wanted.inherit = wanted.exclude_kernel = wanted.exclude_hv = 1;
        if (!m_events.emplace_back(
                static_cast<int>(syscall(SYS_perf_event_open, &wanted, 0, -1, -1, PERF_FLAG_FD_CLOEXEC))))
            m_refusal = errno;
    }
}

// Linux maps PERF_COUNT_HW_CACHE_MISSES to misses of the last level on Intel (0x412e), to those of L2 on AMD (0x0964 on
// Zen), and to refills of L1 on arm64.
bool CpuCounters::missesReachMemory()
{
#ifdef __x86_64__
    return __builtin_cpu_is("intel");
#else
    return false;
#endif
}

void CpuCounters::read(const Loop& loop, ReplayResult& result) const
{
    if (!m_events[0]) {
        result.countersNote =
            fmt::format("perf events are refused: {}. To allow them: sudo sysctl kernel.perf_event_paranoid=2",
                        systemMessage(m_refusal));
        return;
    }
    const std::vector<PerfReading> before = readingsOf(m_events);
    const LoopTime time = loop();
    const std::vector<PerfReading> after = readingsOf(m_events);
    for (size_t i = 0; i < kPerfEvents.size(); ++i) {
        const double turns = ratio(after[i].enabledNs - before[i].enabledNs, after[i].runningNs - before[i].runningNs);
        const bool isTime = kPerfEvents[i].type == PERF_TYPE_SOFTWARE;
        if (turns > 0)
            result.counters.push_back({kPerfEvents[i].name, turns * ratio(after[i].count - before[i].count,
                                                                          isTime ? time.wallNs : time.launches)});
    }
    if (!m_events[1])
        result.countersNote = "This machine has no hardware counters, as is usual for a virtual one.";
}

} // namespace gapline::helper
