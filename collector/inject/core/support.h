#pragma once

// Small tools that stand in for the C++ library, which the tracer must not bring into a program.

#include "collector/wire/bytes.h"

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <new>
#include <sched.h>

namespace gapline::inject {

/// For sections of a few instructions, off the hot path and never across a driver call.
class SpinLock {
public:
    void lock()
    {
        while (m_held.exchange(true, std::memory_order_acquire))
            sched_yield();
    }
    void unlock() { m_held.store(false, std::memory_order_release); }

private:
    std::atomic<bool> m_held{false};
};

/// Puts errno back, so that the program never sees this library's.
class KeepErrno {
public:
    KeepErrno() = default;
    KeepErrno(const KeepErrno&) = delete;
    KeepErrno& operator=(const KeepErrno&) = delete;
    ~KeepErrno() { errno = m_saved; }

private:
    int m_saved = errno;
};

/// Zeroed memory that is never freed, so that calls during exit stay safe. Null when the system has none.
void* allocateForever(size_t bytes);

template <class T>
T* makeForever()
{
    void* memory = allocateForever(sizeof(T));
    return memory ? new (memory) T : nullptr;
}

/// Pushes the chain from `first` to `last` on a lock-free stack. Stacks are only emptied whole, which rules out ABA.
template <class Node>
void pushChain(std::atomic<Node*>& top, Node* first, Node* last)
{
    last->next = top.load(std::memory_order_relaxed);
    while (!top.compare_exchange_weak(last->next, first, std::memory_order_release, std::memory_order_relaxed)) {
    }
}

constexpr uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9E3779B97F4A7C15;
    return hash ^ (hash >> 29);
}

} // namespace gapline::inject
