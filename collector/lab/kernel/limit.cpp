#include "collector/lab/kernel/limit.h"

#include "collector/lab/kernel/kernel_code.h"
#include "model/base/drivers.h"
#include "model/base/statistics.h"
#include "model/base/text.h"
#include "model/kernel/work_groups.h"

namespace gapline {
namespace {

constexpr uint64_t kLineBytes = 64;
/// A unit that is this busy is the limit: real kernels seldom get much further.
constexpr double kBusyShare = 0.55;
constexpr double kIdleShare = 0.25;
constexpr uint64_t kSmallGroup = 8;

constexpr const char* kMemoryAdvice =
    "Move fewer bytes: use smaller types, fuse it with the kernel before or after it, and keep data that is used "
    "again in local memory. Let neighbouring work-items access neighbouring addresses.";
constexpr const char* kComputeAdvice =
    "Do less arithmetic: move invariant work out of loops, use float in place of double, and try native_ functions or "
    "-cl-fast-relaxed-math where accuracy allows.";
constexpr const char* kSplitAdvice =
    "Split the work into more work-items or smaller work-groups, or run several such launches as one.";

std::string percentOf(double share)
{
    return formatShare(scaled(1'000'000, share), 1'000'000);
}

class Judge {
public:
    explicit Judge(const Tuning& tuning)
        : m_tuning(tuning), m_ns(tuning.baseline.ns), m_items(itemsOf(tuning.launch.global)),
          m_groupItems(tuning.baseline.group.empty() ? 0 : itemsOf(tuning.baseline.group)),
          m_groups(m_items / std::max<uint64_t>(m_groupItems, 1))
    {
    }

    KernelLimit run()
    {
        addUses();
        if (!byLaunch() && !bySaturation() && !byShape())
            counter("sm_busy_percent") ? byGpuCounters() : byBounds();
        return m_limit;
    }

private:
    std::optional<double> counter(std::string_view name) const
    {
        const auto found = std::ranges::find(m_tuning.counters, name, &Counter::name);
        return found == m_tuning.counters.end() ? std::nullopt : std::optional(found->value);
    }

    double shareOfBandwidth(double bytes) const
    {
        return bytes * 1e9 / static_cast<double>(m_ns) / static_cast<double>(m_tuning.limits->memoryRate);
    }

    /// Of the memory's bandwidth, if each miss went that far.
    std::optional<double> shareOfMisses() const
    {
        const std::optional<double> misses = counter("cache_misses");
        if (!misses || !m_tuning.limits)
            return std::nullopt;
        return shareOfBandwidth(*misses * kLineBytes);
    }

    bool conclude(const char* name, std::string evidence, const char* advice)
    {
        m_limit.name = name;
        m_limit.evidence = std::move(evidence);
        m_limit.advice = advice;
        return true;
    }

    void addUses()
    {
        std::vector<DeviceUse>& uses = m_limit.uses;
        if (const auto dram = counter("dram_bandwidth_percent"))
            uses.push_back({"Memory bandwidth", m_memory = *dram / 100});
        else if (m_tuning.kernel.missesReachMemory && shareOfMisses())
            uses.push_back({"Memory bandwidth", m_memory = *shareOfMisses(), "at least"});
        if (m_tuning.limits)
            uses.push_back({"Bandwidth, if each argument moves once", shareOfBandwidth(allBytes()), "a bound"});

        for (const auto& [name, unit] : {std::pair("fp32_percent", "float"),
                                         {"fp64_percent", "double"},
                                         {"fp16_percent", "half"},
                                         {"integer_percent", "integer"}}) {
            if (const auto use = counter(name); use && (m_unit.empty() || *use / 100 > m_arithmetic)) {
                m_arithmetic = *use / 100;
                m_unit = unit;
            }
        }
        if (!m_unit.empty())
            uses.push_back({fmt::format("Arithmetic ({})", m_unit), m_arithmetic});
        if (const auto busy = counter("sm_busy_percent"))
            uses.push_back({"Compute units busy", *busy / 100});
        if (const auto cores = counter("busy_cores"))
            uses.push_back({"Cores busy", std::min(1.0, *cores / static_cast<double>(m_tuning.kernel.computeUnits))});
        if (const auto occupancy = counter("occupancy_percent"))
            uses.push_back({"Occupancy reached", *occupancy / 100});
    }

    /// With each block read once, and the changed lines written once.
    double allBytes() const
    {
        uint64_t bytes = m_tuning.changedBytes;
        for (const MemoryBlock& block : m_tuning.launch.blocks)
            bytes += block.bytes;
        return static_cast<double>(bytes);
    }

    bool byLaunch()
    {
        return m_tuning.limits && m_ns < m_tuning.limits->launchNs &&
               conclude("launch",
                        fmt::format("It runs for {}, and launching an empty kernel and waiting for it takes {}.",
                                    formatDuration(m_ns), formatDuration(m_tuning.limits->launchNs)),
                        "Give each launch more work, fuse it with its neighbours, and do not wait after each.");
    }

    bool bySaturation()
    {
        if (m_memory >= kBusyShare && m_memory >= m_arithmetic)
            return conclude("memory", fmt::format("It uses {} of the memory's bandwidth.", percentOf(m_memory)),
                            kMemoryAdvice);
        // A warp counts as busy however few of its lanes are.
        return m_arithmetic >= kBusyShare && !hasSmallGroups() &&
               conclude("compute",
                        fmt::format("It keeps the {} units {} busy, and uses {} of the memory's bandwidth.", m_unit,
                                    percentOf(m_arithmetic), percentOf(m_memory)),
                        kComputeAdvice);
    }

    bool hasSmallGroups() const
    {
        return m_groupItems > 0 && m_groupItems <= kSmallGroup &&
               (m_tuning.best.group.empty() || itemsOf(m_tuning.best.group) != m_groupItems) &&
               m_tuning.baseline.ns > 2 * m_tuning.best.ns;
    }

    bool byShape()
    {
        const uint64_t units = m_tuning.kernel.computeUnits;
        const auto busy = counter("sm_busy_percent");
        const Driver& driver = driverNamed(m_tuning.kernel.platform, m_tuning.kernel.isGpu);
        if (hasTooFewGroups({static_cast<int64_t>(m_items), static_cast<int64_t>(m_groupItems),
                             static_cast<int64_t>(m_tuning.kernel.preferredMultiple), static_cast<int64_t>(units),
                             driver.unitsOfGroup > 1}))
            return conclude("occupancy",
                            fmt::format("It has too few work-groups: {}{} for {}{}.",
                                        m_groupItems == 0 ? "at most " : "", m_groups,
                                        formatCount(static_cast<int64_t>(units), "compute unit"),
                                        busy ? fmt::format(", of which {} are busy", percentOf(*busy / 100)) : ""),
                            kSplitAdvice);
        return hasSmallGroups() &&
               conclude("occupancy",
                        fmt::format("Work-groups of {} leave most lanes empty: larger ones take {}.", m_groupItems,
                                    formatDuration(m_tuning.best.ns)),
                        "Use a larger work-group size.");
    }

    bool byGpuCounters()
    {
        const double busy = *counter("sm_busy_percent") / 100;
        const double reached = counter("occupancy_percent").value_or(100) / 100;
        const std::string uses =
            fmt::format("memory ({}) nor arithmetic ({})", percentOf(m_memory), percentOf(m_arithmetic));
        if (busy > 0 && busy < 0.5)
            return conclude(
                "occupancy",
                fmt::format("Only {} of the compute units are busy, and neither {} is.", percentOf(busy), uses),
                kSplitAdvice);
        // More warps would only contend more.
        if (const std::string atomic =
                KernelCode(m_tuning.launch.program, m_tuning.launch.kernel).nameStartingWith("atom");
            !atomic.empty())
            return conclude("unknown", fmt::format("Neither {} is busy, and it uses {}.", uses, atomic),
                            "Its work-items may contend for the same addresses. Combine their values within a "
                            "work-group first, and use one atomic operation for the group.");
        const std::optional<Occupancy>& allowed = m_tuning.occupancy;
        if (busy > 0 && reached < kIdleShare)
            return conclude("occupancy",
                            fmt::format("Its occupancy of {} is too low to hide latency, so neither {} is busy.",
                                        percentOf(reached), uses),
                            allowed && (allowed->limiter == Occupancy::Limiter::Registers ||
                                        allowed->limiter == Occupancy::Limiter::LocalMemory)
                                ? "Let a work-item use fewer registers, or a work-group less local memory."
                                : kSplitAdvice);
        return conclude("unknown", fmt::format("Neither {} is busy, so its work-items mostly wait.", uses),
                        "Look for accesses that are not coalesced, atomics that contend, barriers and long chains of "
                        "dependent operations.");
    }

    bool byBounds()
    {
        if (!m_tuning.limits)
            return conclude("unknown",
                            "The device's limits could not be measured. That needs a machine that is not busy.", "");
        const int64_t rate = m_tuning.limits->memoryRate;
        // A kernel may use a small part of a large input, so an input counts only as far as the output suggests.
        uint64_t likelyBytes = m_tuning.changedBytes;
        for (const MemoryBlock& block : m_tuning.launch.blocks)
            likelyBytes += std::min(block.bytes, m_tuning.changedBytes);
        if (shareOfBandwidth(static_cast<double>(likelyBytes)) >= kBusyShare)
            return conclude(
                "memory",
                fmt::format("It moves about {}, at {}; the device's memory was measured at {}{}.",
                            formatBytes(static_cast<int64_t>(likelyBytes)),
                            formatRate(static_cast<int64_t>(likelyBytes), m_ns), formatRate(rate, 1'000'000'000),
                            shareOfBandwidth(static_cast<double>(likelyBytes)) > 1.1 ? ", and its caches are faster"
                                                                                     : ""),
                kMemoryAdvice);

        const double cycles = counter("cycles").value_or(0);
        const double instructions = counter("instructions").value_or(0);
        const bool missesSeldom = shareOfMisses().value_or(0) < kIdleShare;
        if (cycles > 0 && instructions >= 1.5 * cycles && missesSeldom)
            return conclude("compute",
                            fmt::format("The cores finish {:.1f} instructions in a cycle.", instructions / cycles),
                            kComputeAdvice);
        // Without a loop over memory, a work-item can hardly miss the cache more than a few times.
        const double mostShare = shareOfBandwidth(std::max(allBytes(), static_cast<double>(m_items) * 4 * kLineBytes));
        const bool fillsDevice = m_tuning.kernel.isCpu || m_items >= 512 * m_tuning.kernel.computeUnits;
        const KernelCode code(m_tuning.launch.program, m_tuning.launch.kernel);
        const std::string bound = fmt::format("Moving each argument once would take {} of its time",
                                              percentOf(std::min(1.0, shareOfBandwidth(allBytes()))));
        if (mostShare < kIdleShare && fillsDevice && !code.mayUseMemoryInLoops() &&
            code.nameStartingWith("atom").empty())
            return conclude("compute", bound + ", and none of its loops accesses memory.", kComputeAdvice);
        return conclude(
            "unknown", bound + ". That is only a bound: it may read some data many times, or not at all.",
            "To tell, edit a copy to do less arithmetic, or to read one address, and time it with --source.");
    }

    const Tuning& m_tuning;
    int64_t m_ns;
    uint64_t m_items;
    uint64_t m_groupItems; ///< 0 where the driver chooses.
    uint64_t m_groups;
    double m_memory = 0;
    double m_arithmetic = 0;
    std::string m_unit; ///< The busiest of arithmetic.
    KernelLimit m_limit;
};

} // namespace

KernelLimit judgeLimit(const Tuning& tuning)
{
    return Judge(tuning).run();
}

uint64_t changedBytesOf(const CaptureFile& file, const MemoryBlock& block)
{
    const std::string_view was = file.before(block);
    const std::string_view is = file.after(block);
    uint64_t bytes = 0;
    for (size_t at = 0; block.isChanged() && at < block.bytes; at += kLineBytes)
        bytes += was.substr(at, kLineBytes) != is.substr(at, kLineBytes) ? kLineBytes : 0;
    return bytes;
}

} // namespace gapline
