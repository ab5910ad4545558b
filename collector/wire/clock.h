#pragma once

#include <cstdint>
#include <ctime>

namespace gapline::wire {

/// The host clock of every recording.
inline int64_t nowNs()
{
    timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

/// What one reading takes.
inline int64_t measureClockReadNs()
{
    constexpr int kReadings = 200;
    int64_t leastNs = INT64_MAX;
    for (int round = 0; round < 5; ++round) {
        const int64_t startNs = nowNs();
        int64_t endNs = startNs;
        for (int i = 0; i < kReadings; ++i)
            endNs = nowNs();
        leastNs = endNs - startNs < leastNs ? endNs - startNs : leastNs;
    }
    return leastNs / kReadings + 1;
}

} // namespace gapline::wire
