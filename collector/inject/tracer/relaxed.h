#pragma once

#include <atomic>

namespace gapline::inject::tracer {

/// An atomic whose readers need no ordering, because the program has to order its own use of a handle.
template <class T>
class Relaxed {
public:
    T get() const { return m_value.load(std::memory_order_relaxed); }
    void set(T value) { m_value.store(value, std::memory_order_relaxed); }
    T add(T value) { return m_value.fetch_add(value, std::memory_order_relaxed) + value; }
    /// Takes no lock on the bus, so one of two threads that race here loses its change.
    void addLossy(T value) { set(get() + value); }

private:
    std::atomic<T> m_value{};
};

} // namespace gapline::inject::tracer
