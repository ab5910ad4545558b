#pragma once

#include <cstdint>
#include <sys/mman.h>
#include <vector>

namespace gapline {

/// Reserves room that will be filled, in huge pages where the system has them. Gigabytes of small pages take so long to
/// unmap that they hold up every thread, the window's too.
template <class T>
void reserveLarge(std::vector<T>& items, size_t count)
{
    constexpr size_t kHugePageBytes = size_t{2} << 20;
    items.reserve(count);
    const size_t bytes = count * sizeof(T);
    if (bytes < 16 * kHugePageBytes)
        return;
    const size_t skipped = -reinterpret_cast<uintptr_t>(items.data()) % kHugePageBytes;
    madvise(reinterpret_cast<char*>(items.data()) + skipped, (bytes - skipped) / kHugePageBytes * kHugePageBytes,
            MADV_HUGEPAGE);
}

} // namespace gapline
