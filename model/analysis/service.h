#pragma once

// A program that waits for its work: a server, a worker on a queue, or a loop that sleeps until its next frame.

#include "model/analysis/bystanders.h"
#include "model/analysis/device_activity.h"

namespace gapline {

/// What a thread does from one wait for work to the next, until its commands are over.
struct ServiceRequest {
    TimeRange range{0, 0};
    Index thread = kNoIndex;
    Index firstEnqueue = kNoIndex;
    Index lastCall = kNoIndex;
    TimeRange waitBefore{0, 0}; ///< Empty if the thread is new, or if the work was there already.
};

/// The requests of a run. A batch program has none.
struct Service {
    /// A stretch that belongs to one request, or in which no request is under way.
    struct Turn {
        TimeRange range;
        Index request = kNoIndex;

        bool isWaiting() const { return request == kNoIndex; }
    };
    /// Long breaks between bursts of calls, in a trace without samples. The program may wait in them, or work.
    struct Breaks {
        int64_t burstCount = 0;
        int64_t burstNs = 0; ///< The median, as is the next.
        int64_t breakNs = 0;
    };

    Service(const Trace& trace, const Threads& threads, const Bystanders& bystanders,
            std::span<const DeviceActivity> devices);

    bool isEmpty() const { return requests.empty(); }
    /// Those that reach into the range.
    std::span<const Turn> turnsIn(const TimeRange& range) const;
    /// The parts of a range in which the program does not wait for work, in order. Each lies in one turn, or in none.
    std::vector<TimeRange> workingPartsOf(const TimeRange& range) const;
    /// The same for one thread, which also waits while others serve.
    std::vector<TimeRange> workingPartsOf(Index thread, const TimeRange& range) const;

    std::vector<ServiceRequest> requests; ///< By their starts. Those of different threads can overlap.
    std::vector<Turn> turns;              ///< In order, and with nothing between them.
    TimeRange range{0, 0};                ///< From the first request's start to the last end.
    std::optional<Breaks> unexplainedBreaks;
    /// Rounds that wait for a thread which computes all the time. That thread is the limit, so they are no requests.
    std::vector<ServiceRequest> fedRounds;

private:
    void findTurns(const Trace& trace, const Threads& threads);

    std::vector<std::vector<TimeRange>> m_requestsOfThread;
};

} // namespace gapline
