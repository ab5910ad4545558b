#pragma once

// Tells a thread's waits for work from its other sleeps.

#include "model/analysis/bystanders.h"

namespace gapline {

struct WorkWait {
    size_t position = 0; ///< Of the call that follows, among its thread's. One past the last if none does.
    TimeRange range;     ///< Without what samples show the thread to have done before and after it.
};

struct WorkWaits {
    std::vector<std::vector<WorkWait>> byThread; ///< In order.
    bool keepBeat = false;                       ///< They end by a clock, however long the work before them took.
};

/// In a trace without samples these are only breaks between calls, in which the thread may also compute.
WorkWaits findWorkWaits(const Trace& trace, const Threads& threads, const Bystanders& bystanders);

/// The median distance from the median.
int64_t spreadOf(std::vector<int64_t> values);

/// Whether a call enqueues something that makes a device busy.
bool enqueuesWork(const Trace& trace, const Call& call);

} // namespace gapline
