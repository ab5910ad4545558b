#pragma once

// Sleeping on a word. The waits of std::atomic have no timeout, and work only within one process.

#include <atomic>
#include <climits>
#include <cstdint>
#include <ctime>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace gapline::wire {

/// Returns at once if the word is no longer `seen`. It can also return early for no reason.
inline void awaitChange(std::atomic<uint32_t>& word, uint32_t seen, const timespec& timeout)
{
    syscall(SYS_futex, &word, FUTEX_WAIT, seen, &timeout, nullptr, 0);
}

inline void wake(std::atomic<uint32_t>& word, int threadCount = INT_MAX)
{
    syscall(SYS_futex, &word, FUTEX_WAKE, threadCount, nullptr, nullptr, 0);
}

/// Returns the word's new value.
inline uint32_t changeAndWake(std::atomic<uint32_t>& word, int threadCount = INT_MAX)
{
    const uint32_t value = ++word;
    wake(word, threadCount);
    return value;
}

} // namespace gapline::wire
