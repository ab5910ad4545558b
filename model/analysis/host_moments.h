#pragma once

// Samples, each with what the rest of the trace says of its moment.

#include "model/analysis/evidence.h"

#include <functional>

namespace gapline {

/// Sampled time by the state of its thread.
struct HostTimes {
    int64_t runningNs = 0;
    int64_t runnableNs = 0;
    int64_t sleepingNs = 0;
    int64_t inSleepsNs = 0; ///< Asleep, or woken and still without a core.
    int64_t sampleCount = 0;

    void add(const Sample& sample);
    void add(std::span<const Sample> samples);
    int64_t awakeNs() const { return runningNs + runnableNs; }
    int64_t totalNs() const { return awakeNs() + sleepingNs; }
};

/// One level of a moment's stack.
struct HostLevel {
    enum Kind : uint8_t {
        Own, ///< The user's code.
        Library,
        OpenCl,
        State, ///< No code: "[asleep]", "[kernel]" or "[not sampled]".
        Tracer,
    };
    static constexpr const char* kAsleep = "[asleep]";

    Kind kind = State;
    std::string_view name;
    std::string_view module; ///< With the name, it tells one function from another.
    Index site = 0;
    Index frame = kNoIndex; ///< If it is one of the samples' frames.
};

struct HostMoment {
    Index thread = kNoIndex;
    const Sample* sample = nullptr;
    ThreadState state;
    /// Its time, if a device was idle for want of this thread: it had yet to enqueue the command that ended the gap.
    int64_t deviceIdleNs = 0;

    HostMoment(const Evidence& evidence, Index thread, const Sample& sample);

    /// The outermost first, and never none. A sample without a stack is placed by the thread's calls.
    std::vector<HostLevel> levels(const Trace& trace) const;
};

/// The position of the level whose own time a moment is: the OpenCL call, or else the innermost function of the user's.
/// What that spends in libraries or asleep is its own.
size_t ownerOf(std::span<const HostLevel> levels);

/// Those whose moments lie in the range.
std::span<const Sample> samplesIn(const Trace& trace, Index thread, const TimeRange& range);
HostTimes timesIn(const Trace& trace, Index thread, const TimeRange& range);

/// Whether it enqueues, waits or builds, as opposed to a worker of the program or a driver's thread that runs
/// callbacks.
bool drivesDevice(const Evidence& evidence, Index thread);

/// Visits all that count as the program's time: every moment of a thread that drives a device, and the others while
/// they are awake. Their device-idle times add up to no more than the host has caused in the range.
void forEachMoment(const Evidence& evidence, const TimeRange& range,
                   const std::function<void(const HostMoment&)>& visit);

} // namespace gapline
