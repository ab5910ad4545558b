#pragma once

#include <cstdint>
#include <ctime>

namespace gapline::wire {

inline int64_t readClockNs(clockid_t clock)
{
    timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

/// The host clock of every recording.
inline int64_t nowNs()
{
    return readClockNs(CLOCK_MONOTONIC);
}

} // namespace gapline::wire
