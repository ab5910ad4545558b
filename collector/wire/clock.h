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

} // namespace gapline::wire
