#pragma once

#include "model/trace/trace.h"

namespace gapline {

/// A run's loops, found from the order and the counts of its calls alone. A run's parts also depend on times, so their
/// bounds move with the load and the caches. These do not.
class CountedLoops {
public:
    /// The launches of one kernel, the transfers of one type, or the waits of one function.
    struct Step {
        bool isKernel = false;
        int64_t count = 0;
        int64_t turns = 0; ///< The most that come from one line.
        int64_t size = 0;  ///< The sum of their work-items, or of their bytes.
    };

    explicit CountedLoops(const Trace& trace);

    /// By name, over the whole run.
    const std::map<std::string, Step>& steps() const { return m_steps; }
    /// Of all loops, as far as `holds` covers them. Zero if there is no loop.
    int64_t roundCount() const;
    /// Whether a call that starts at this time is in one of those rounds.
    bool holds(int64_t ns) const;
    /// How many times as many rounds another run of the program makes. Exactly 1 if it makes as many, or does the same
    /// work in other portions.
    double lengthOf(const CountedLoops& other) const;

private:
    struct Loop {
        TimeRange range; ///< From the first launch of one kernel to its last, which makes whole rounds.
        int64_t roundCount = 0;
        std::vector<std::string> names; ///< Of its kernels, or of its transfers if it has none.
    };

    double lengthOf(const Loop& loop, const CountedLoops& other) const;

    std::map<std::string, Step> m_steps;
    std::vector<Loop> m_loops; ///< In order, and apart.
};

/// When the program asked for a command.
int64_t askedNs(const Trace& trace, const Command& command);

/// Of a launch. One where the trace has no sizes.
int64_t countWorkItems(const Trace& trace, const Command& command);

} // namespace gapline
