#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace gapline::inject {

/// Reads this process's memory through pointers that may be wild. The kernel is asked once about each page.
class OwnMemory {
public:
    /// Null if the bytes cannot be read.
    const char* view(uint64_t address, size_t size)
    {
        const uint64_t first = address / kPageBytes;
        const bool isKnown = first == (address + size - 1) / kPageBytes && holds(first);
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        return isKnown || probe(address, size) ? reinterpret_cast<const char*>(address) : nullptr;
    }

private:
    static constexpr uint64_t kPageBytes = 4096;

    bool holds(uint64_t page) const
    {
        return m_readable[page % m_readable.size()].load(std::memory_order_relaxed) == ~page;
    }
    [[gnu::cold]] bool probe(uint64_t address, size_t size);

    std::array<std::atomic<uint64_t>, 8192> m_readable{}; ///< Inverted, so that an empty entry is no page.
};

} // namespace gapline::inject
