#pragma once

#include "model/analysis/dependencies.h"
#include "model/analysis/policy.h"

#include <map>

namespace gapline {

/// What the timed commands of a trace say about the untimed ones.
class TimedSamples {
public:
    /// How one command would have gone on an idle device.
    struct Expected {
        int64_t runNs = 0;      ///< What the samples show with confidence.
        int64_t leastRunNs = 0; ///< If a wait shows that it took less, the samples do not speak for it.
        int64_t doubtNs = 0;    ///< What rare long runs and the lack of samples may add, on average.
        int64_t wakeNs = 0;     ///< For a blocking command, from its end to its call's return.
        int64_t startNs = 0;
        int64_t queuedNs = 0;
        int64_t submitNs = 0;
    };

    /// What lies around the commands of one device.
    struct Habits {
        int64_t chainNs = 0; ///< Between two untimed commands. Negative where timing makes a command seem longer.
        int64_t wakeNs = 0;
        int64_t noiseNs = 0; ///< How much launching and waking can vary.
        int64_t launchNs = 0;
        int64_t chainSkewNs = 0; ///< How far the mean of each lag is above its median, within the noise.
        int64_t wakeSkewNs = 0;
        int64_t launchSkewNs = 0;
        bool isLazy = false;       ///< It submits nothing before a flush or a wait.
        bool defersWrites = false; ///< A blocking write can return before it has started.
    };

    TimedSamples(const Trace& trace, const Dependencies& dependencies);

    /// Nothing if no command like it was timed.
    std::optional<Expected> expect(Index command) const;

    const Habits& habitsOf(const Command& command) const { return m_habits[m_trace.deviceOf(command)]; }

    /// From when the driver had the command: the end of its enqueue, or the flush that a lazy driver waits for.
    int64_t launchedNs(Index command) const;

    /// The device's costs of profiling, corrected by the difference between this run's timed and untimed commands.
    std::array<std::optional<ProfilingCost>, 2> costsOf(Index device) const;

private:
    /// Durations in the order of their commands.
    struct Series {
        std::vector<Index> commands;
        std::vector<int64_t> runsNs;
        std::vector<int64_t> sumsNs{0};
        std::vector<int64_t> indexSums{0};
        int64_t leastNs = 0;
        int64_t errorNs = 0;   ///< The standard error of the mean.
        int64_t outlierNs = 0; ///< What the sums leave out, for each run.

        void finish();
        Expected at(Index command) const;
    };

    /// One kernel or type of transfer at one order of size, blocking or not.
    struct Family {
        Series series;
        std::optional<int64_t> launchNs; ///< From the call's end, or the flush that submits it, to the start.
        int64_t queuedNs = policy::kLongestEnqueueNs; ///< Before the start, as is the next.
        int64_t submitNs = policy::kLongestEnqueueNs;
        int64_t wakeNs = 0;
    };

    using FamilyKey = std::tuple<Index, Index, int, bool>;
    using WorkloadKey = std::tuple<FamilyKey, Index, uint16_t>;
    using TwinKey = std::tuple<WorkloadKey, Index, int64_t, Index>;

    FamilyKey familyOf(const Command& command) const;
    WorkloadKey workloadOf(const Command& command) const;
    std::optional<Expected> expectRun(Index command) const;
    TwinKey twinOf(const Command& command) const;
    ProfilingCost untimedCostOf(Index device, bool isTransfer) const;
    bool isAlone(Index command) const;
    void collectRuns();
    void measureLaunches();
    void measureHabits();

    const Trace& m_trace;
    const Dependencies& m_dependencies;
    std::map<FamilyKey, Family> m_families;
    std::map<WorkloadKey, Series> m_workloads; ///< The same build too, with scalar arguments of the same orders.
    std::map<TwinKey, Series> m_twins;         ///< The same exact size and line too.
    std::map<std::pair<TwinKey, Index>, Series> m_onSameMemory; ///< The same buffers as arguments too.
    std::vector<Habits> m_habits;
    std::vector<bool> m_profilesUntimed; ///< By device.
};

} // namespace gapline
