#pragma once

#include "model/analysis/evidence.h"

namespace gapline {

/// The time that a run spent on compiling each of its kernels once: in builds, and at first launches. That depends on
/// what the caches held, so a comparison sets it apart. Building the same code again is the program's own cost.
class OneTimeCompiles {
public:
    /// `other` is the run that this one is compared with.
    OneTimeCompiles(const Evidence& evidence, const Trace& other);

    /// When the program waited for them and no device worked. In order, and apart.
    std::span<const TimeRange> delays() const { return m_delays; }
    int64_t delayIn(const TimeRange& range = {}) const;
    /// Further time in which a compile went on beside the program's own code. It may or may not have been a delay.
    int64_t overlapIn(const TimeRange& range) const;

private:
    std::vector<TimeRange> m_delays;
    std::vector<TimeRange> m_all;
};

/// The builds of programs whose first kernel has the name of an earlier one's in that process: the same code again, or
/// a variant of it. They are as many with a cold cache as with a warm one.
std::vector<const Build*> findLaterBuilds(const Trace& trace);

} // namespace gapline
