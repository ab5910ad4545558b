#pragma once

// Sleeping on a word that two processes share. The waits of std::atomic work only within one process.

#include <atomic>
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

inline void changeAndWake(std::atomic<uint32_t>& word, int threadCount)
{
    word.fetch_add(1);
    syscall(SYS_futex, &word, FUTEX_WAKE, threadCount, nullptr, nullptr, 0);
}

} // namespace gapline::wire
