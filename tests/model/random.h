#pragma once

#include <cstdint>
#include <random>

namespace gapline::test {

/// Seeded, and the same with every standard library.
class Random {
public:
    explicit Random(uint64_t seed) : m_engine(seed) {}

    /// Both ends included.
    int64_t between(int64_t low, int64_t high)
    {
        return low + static_cast<int64_t>(m_engine() % static_cast<uint64_t>(high - low + 1));
    }

    bool oneIn(int64_t count) { return between(1, count) == 1; }

private:
    std::mt19937_64 m_engine;
};

} // namespace gapline::test
